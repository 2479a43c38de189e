"""A fetched page as one text with its links, for a model that browses. It runs in a child process."""


def main_text(body: bytes, content_type: str | None, url: str, is_html: bool) -> str:
    from w3lib.encoding import html_to_unicode

    _, source = html_to_unicode(content_type, body)
    if not is_html:
        return source.strip()
    import trafilatura

    text = trafilatura.extract(
        source, url=url, output_format="markdown", include_links=True, favor_recall=True
    )
    return (text or "").strip()

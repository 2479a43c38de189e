from tests.support.messengers.telegram import SelfHostedTelegram


def connected(server, provider, new_messenger, folder):
    telegram = new_messenger(SelfHostedTelegram)
    telegram.folder = folder
    return telegram.connect(server, server.gateway(provider), maxFileMegabytes=1)


def send(telegram, content):
    telegram.deliver(telegram.document(content, "note.txt"))
    return telegram.replies()[0]


def test_without_the_folder_the_operator_is_told_what_to_set(server, provider, new_messenger, tmp_path):
    telegram = connected(server, provider, new_messenger, tmp_path)
    assert "could not be downloaded" in send(telegram, b"Total: 42")
    assert "set AIVAX_TELEGRAM_FILES_DIR" in telegram.stored()["health"]["lastError"]


def test_only_the_bots_own_files_are_read_from_the_folder(new_server, provider, new_messenger, tmp_path):
    folder = tmp_path / "bots"
    server = new_server(AIVAX_TELEGRAM_FILES_DIR=folder)
    telegram = connected(server, provider, new_messenger, folder)
    assert "Total: 42" in send(telegram, b"Total: 42")
    telegram.is_local = False
    assert "Total: 43" in send(telegram, b"Total: 43")
    assert "larger than" in send(telegram, b"x" * 1_000_001)

    own, outside, others = folder / telegram.secret, tmp_path / "a.txt", folder / "7:other/documents/a.txt"
    others.parent.mkdir(parents=True)
    for path in (outside, others, own / "td.binlog"):
        path.write_text("Not for this chat")
    (own / "documents/link").symlink_to(outside)
    for path in (
        outside,
        others,
        own / "td.binlog",
        "../../a.txt",
        "documents/link",
        "documents/../td.binlog",
    ):
        telegram.names_instead = str(path)
        assert "could not be downloaded" in send(telegram, b"Total: 44"), path
    assert "not in this bot's folder" in telegram.stored()["health"]["lastError"]
    assert telegram.secret not in server.output + telegram.stored()["health"]["lastError"]

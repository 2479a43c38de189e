from playwright.sync_api import expect

from tests.support.far_ends.embedder import shared_embedder


def test_a_provider_must_answer_before_it_is_saved(console):
    page = console
    page.get_by_role("navigation").get_by_role("link", name="Knowledge").click()
    page.get_by_role("link", name="Embedding").click()
    address = page.get_by_label("Base address")
    expect(address).to_have_value(shared_embedder().base_url)
    address.fill(f"{shared_embedder().url}/elsewhere")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("status 404")).to_be_visible()
    address.fill(shared_embedder().base_url)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()

from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from tests.stand_ins import entries, poll, standing_in_for
from tests.store_stand_ins import BUCKET, ISSUER, KEY_ID, STORES, google_key, own_app, pem


def test_ones_own_apps_are_added_and_mended_with_key_files(page, served, audit):
    def choose(form, name, text):
        form.get_by_label("Key file").set_input_files({"name": name, "mimeType": "text/plain", "buffer": text.encode()})
        expect(form.locator("[name=key]")).not_to_have_value("")

    served.market("own")
    form = page.locator("#new-feeds")
    with standing_in_for(served) as services, ThreadPoolExecutor() as threads:
        for kind in STORES:
            services.add(kind, entries(3, served.now, text=f"Fine on {kind}"))
        page.goto("/markets/own/feeds")
        form.get_by_label("Links").fill(own_app("google_play")["url"])
        form.get_by_label("Brand of Google Play").fill("Acme")
        choose(form, "acme.json", google_key())
        form.get_by_label("Bucket").fill(f"gs://{BUCKET}/reviews/")
        form.get_by_role("button", name="Preview").click()
        expect(page.locator("#previews")).to_contain_text("The bucket has no reports")
        audit()
        with page.expect_navigation():
            form.get_by_role("button", name="Add").click()
        form.get_by_label("Links").fill(own_app("app_store_connect")["url"])
        form.get_by_label("Brand of App Store Connect").fill("Acme")
        choose(form, f"AuthKey_{KEY_ID}.p8", pem("revoked"))
        with page.expect_navigation():
            form.get_by_role("button", name="Add").click()
        threads.submit(poll, served).result()
        play, apple = (page.get_by_role("region", name=f"Feed {number}") for number in (1, 2))
        expect(play).to_contain_text("3 new.")
        expect(apple).to_contain_text("Check the key")
        apple.get_by_text("Change", exact=True).click()
        choose(apple, f"AuthKey_{KEY_ID}.p8", pem("apple"))
        apple.get_by_label("Issuer id").fill(ISSUER)
        with page.expect_navigation():
            apple.get_by_role("button", name="Save").click()
        threads.submit(poll, served).result()
        expect(apple).to_contain_text("3 new.")
        assert not any(secret in page.content() for secret in ("PRIVATE KEY", KEY_ID, ISSUER))

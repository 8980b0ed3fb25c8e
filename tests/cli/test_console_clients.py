"""The console's journeys in Chromium. $ANDON_SCREENSHOTS names a folder for pictures of them."""

import os
import shutil

from image_harness import ImageTest
from line_harness import HEADER, LineTest, readings, until
from playwright import sync_api as playwright

LAPTOP, TABLET = {"width": 1366, "height": 800}, {"width": 768, "height": 1024}
MARKUP = "<img src=x onerror=alert(1)>"


class Console(LineTest, ImageTest):
    def open(self, viewport):
        self.expect = playwright.expect
        self.expect.set_options(timeout=120_000)
        browser = self.enterContext(playwright.sync_playwright()).chromium.launch(
            executable_path=shutil.which("chromium")
        )
        self.page, self.faults = browser.new_page(viewport=viewport, has_touch=viewport is TABLET), []
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on("dialog", lambda dialog: self.faults.append(dialog.message))
        self.page.on(
            "request", lambda request: request.url.startswith((self.url, "data:")) or self.faults.append(request)
        )
        self.page.goto(self.link)
        return self.page

    def look(self, name):
        self.assertEqual(self.faults, [])
        first = self.page.viewport_size
        for device, viewport in (("laptop", LAPTOP), ("tablet", TABLET)):
            self.page.set_viewport_size(viewport)
            self.assertLessEqual(self.page.evaluate("document.documentElement.scrollWidth"), viewport["width"])
            if folder := os.environ.get("ANDON_SCREENSHOTS"):
                self.page.screenshot(path=f"{folder}/{name}-{device}.png", full_page=True)
        self.page.set_viewport_size(first)

    def press(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()

    def test_from_a_dropped_file_to_the_report(self):
        self.serve()
        page = self.open(LAPTOP)
        self.expect(page.get_by_text("Nothing is watched yet")).to_be_visible()
        self.assertEqual(page.url, self.url + "/#/")
        page.get_by_text("Start a run").click()
        text = (self.folder / self.demo_log()).read_text().replace("Vibration", MARKUP)
        dropped = page.evaluate_handle(
            "text => { const d = new DataTransfer(); d.items.add(new File([text], 'pump.csv')); return d; }", text
        )
        page.locator(".drop").first.dispatch_event("drop", {"dataTransfer": dropped})
        page.get_by_label("The equipment").fill("Cooling water pump; find blockages")
        page.get_by_label("Known faults").select_option("fault")
        self.expect(page.get_by_label("Use fault")).to_have_count(0)
        self.expect(page.get_by_role("cell", name=MARKUP, exact=True)).to_be_visible()
        page.get_by_label("Use Pump speed").uncheck()
        page.locator(".chart").scroll_into_view_if_needed()
        box = page.locator(".chart").bounding_box()
        page.mouse.move(box["x"] + 1, box["y"] + 50)
        page.mouse.down()
        page.mouse.move(box["x"] + 0.35 * box["width"], box["y"] + 50)
        page.mouse.up()
        self.expect(page.get_by_label("Healthy from")).to_have_value("2024-03-04 00:00:00")
        self.assertAlmostEqual(page.locator(".band").bounding_box()["width"] / box["width"], 0.35, delta=0.01)
        self.look("new-run")
        self.press("Run")
        self.expect(page.locator(".phases .passed")).to_have_count(5)
        self.expect(page.frame_locator("iframe").locator("#verdict")).to_contain_text("Flow")
        self.look("run")
        [run] = self.call("GET /api/runs")["runs"]
        self.assertEqual(
            [run["request"][key] for key in ("name", "label", "ignore")], ["pump", "fault", ["Pump speed"]]
        )
        self.assertIn("Cooling", run["request"]["task"])
        page.get_by_role("link", name="Runs").click()
        self.expect(page.get_by_role("cell", name="Faults found")).to_be_visible()
        self.look("runs")

    def test_images_and_a_file_that_cannot_be_read(self):
        self.serve()
        page = self.open(TABLET)
        page.get_by_text("Start a run").click()
        page.locator("[name=data]").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": b"a,b\n"})
        self.expect(page.locator(".problem")).to_contain_text("a.csv")
        page.locator("[name=data]").set_input_files(sorted(self.plates().glob("train/good/*")))
        bad = next(file for file in sorted(self.folder.glob("plates/test/*/*")) if file.parent.name != "good")
        page.locator("[name=test]").set_input_files(bad)
        self.expect(page.get_by_text("and 1 to check")).to_be_visible()
        self.press("Run")
        self.expect(page.get_by_text("Faults found")).to_be_visible()
        self.watching("camera", bad.parent)
        page.get_by_role("link", name="Board", exact=True).click()
        self.expect(page.locator(".asset:not(.green) .picture").first).to_be_visible()
        self.look("camera")

    def test_the_board_and_its_two_buttons_behind_a_token(self):
        model = self.fit()
        lines = {
            "Feed pump 1": readings(2000, 300, (0, 260, 300, -8)),
            "Feed pump 2": readings(2000, 100),
            "Dryer <i>fan": readings(2000, 300, (2, 100, 140, 7)),
        }
        for name, rows in lines.items():
            self.watching(model, "--asset", name).send([HEADER, *rows])
        self.environment["ANDON_TOKEN"] = "0123456789abcdef"
        self.serve()
        page = self.open(TABLET)
        page.get_by_label("Token").fill(self.environment["ANDON_TOKEN"])
        self.press("Sign in")
        for light, name in zip(("red", "green", "amber"), lines, strict=True):
            self.expect(page.locator(f".asset.{light} h2")).to_have_text(name)
        self.expect(page.locator(".asset.amber .event")).to_contain_text("<b>heat</b> high")
        self.look("board")

        self.press("False alarm", page.locator(".asset.amber"))
        self.press("Dismiss")
        self.expect(page.locator(".asset.green")).to_have_count(2)
        self.press("Real fault")
        page.get_by_label("What was it?").fill("Blocked strainer")
        page.get_by_label("Note").fill(MARKUP)
        self.look("answer")
        self.press("Confirm")
        self.expect(page.locator(".event q")).to_have_text(MARKUP)
        page.get_by_text("Feed pump 1").click()
        self.expect(page.get_by_text("Confirmed: Blocked strainer")).to_be_visible()
        self.press("Mark downtime")
        page.get_by_label("From").fill("noon")
        page.get_by_label("To", exact=True).fill("later")
        self.press("Mark")
        self.expect(page.locator("dialog .problem")).to_contain_text("'noon'")
        self.press("Cancel")
        self.look("asset")
        self.press("Restore")
        self.press("Restore", page.locator("dialog"))
        until(lambda: self.feedback("versions", "Feed pump 1")["version"] == 1)
        self.stop_server(self.server)
        self.expect(page.locator("#offline")).to_be_visible()

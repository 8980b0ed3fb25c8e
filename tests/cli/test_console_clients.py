"""The console's journeys in Chromium. $ANDON_SCREENSHOTS names a folder for pictures of them."""

import json
import os
import shutil
import subprocess
from datetime import date, timedelta

from harness import BUILD
from image_harness import ImageTest
from line_harness import COLUMNS, HEADER, LineTest, readings, until
from plant_harness import FAULTY, Postgres, samples, table
from playwright import sync_api as playwright

LAPTOP, TABLET = {"width": 1366, "height": 800}, {"width": 768, "height": 1024}
PHONE = {"width": 390, "height": 844}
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
        for device, viewport in (("laptop", LAPTOP), ("tablet", TABLET), ("phone", PHONE)):
            self.page.set_viewport_size(viewport)
            self.assertLessEqual(self.page.evaluate("document.documentElement.scrollWidth"), viewport["width"])
            if folder := os.environ.get("ANDON_SCREENSHOTS"):
                self.page.screenshot(path=f"{folder}/{name}-{device}.png", full_page=True)
        self.page.set_viewport_size(first)

    def press(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()

    def type(self, *texts):
        """Types into one field after another."""
        for text in texts:
            self.page.keyboard.type(text)
            self.page.keyboard.press("Tab")

    def key(self, name):
        """Reaches the control of that name with Tab, and presses Enter."""
        self.expect(
            self.page.locator("a, button, .evidence").filter(has_text=name).or_(self.page.get_by_label(name)).first
        ).to_be_visible()
        for _ in range(60):
            if self.page.evaluate("(e => e.ariaLabel ?? e.textContent)(document.activeElement)") == name:
                return self.page.keyboard.press("Enter")
            self.page.keyboard.press("Tab")
        self.fail(f"Tab does not reach {name}")

    def test_from_a_dropped_file_to_the_replay_and_the_report(self):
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
        self.expect(page.get_by_role("checkbox", name="Pump speed", exact=True)).to_be_checked()
        page.get_by_label("Use Suction pressure").uncheck()
        page.locator(".chart").scroll_into_view_if_needed()
        box = page.locator(".chart").bounding_box()
        page.mouse.move(box["x"] + 1, box["y"] + 50)
        page.mouse.down()
        page.mouse.move(box["x"] + 0.35 * box["width"], box["y"] + 50)
        page.mouse.up()
        self.expect(page.get_by_label("Healthy from")).to_have_value("2024-03-04 00:00:00")
        self.assertAlmostEqual(page.locator(".band").bounding_box()["width"] / box["width"], 0.35, delta=0.01)
        self.press("Add an excluded range")
        self.type("2024-03-04 10:00", "2024-03-04 12:00")
        self.press("Add a healthy range")
        self.type("2024-03-05 06:00", "2024-03-05 23:00")
        self.expect(page.locator(".band")).to_have_text(["Healthy", "Excluded", "Healthy"])
        page.get_by_label("Engineering limits").fill("Flow < 100")
        self.look("new-run")
        self.press("Run")
        self.expect(page.locator(".phases .passed")).to_have_count(5)
        self.expect(page.frame_locator("iframe").locator("#verdict")).to_contain_text("Flow")
        self.expect(page.locator(".replay")).to_contain_text("raised 1 call-out")
        self.expect(page.locator(".replay td").last).to_contain_text("Flow was up to")
        self.look("run")
        [run] = self.call("GET /api/runs")["runs"]
        self.assertEqual(
            [run["request"][key] for key in ("name", "label", "ignore", "exclude", "limit")],
            ["pump", "fault", ["Suction pressure"], ["2024-03-04 10:00..2024-03-04 12:00"], ["Flow < 100"]],
        )
        self.assertEqual(len(run["request"]["healthy"]), 2)
        self.assertIn("Cooling", run["request"]["task"])
        page.get_by_role("link", name="Runs").click()
        self.expect(page.get_by_role("cell", name="Faults found")).to_be_visible()
        self.look("runs")

    def test_an_engineer_adds_an_asset_from_a_source_and_starts_it(self):
        database = Postgres()
        self.addCleanup(database.close)

        def insert(lines):
            values = [
                f"(to_timestamp({time}), 'P1.{tag}', {value})"
                for time, row in samples(lines)
                for tag, value in row.items()
            ]
            database.sql(f"INSERT INTO readings VALUES {','.join(values)}")

        database.sql("CREATE TABLE readings (time timestamptz, tag text, value float8)")
        insert(readings(1000, 1000))
        self.environment |= {"SQL_PASSWORD": Postgres.PASSWORD, "TOKEN": "0123456789abcdef"}
        columns = {f"{name}_column": name for name in ("time", "tag", "value")}
        source = table("sources.historian", **database.keys(), **columns, table="readings", poll=0.1, lag=0)
        (self.folder / "plant.toml").write_text(
            source + table("tokens.Reliability", role="engineer", token_env="TOKEN")
        )
        self.serve("--config", "plant.toml")
        self.link = f"{self.url}/#/new"
        page = self.open(LAPTOP)
        page.get_by_label("Token").fill(self.environment["TOKEN"])
        self.press("Sign in")
        page.get_by_text("Add an asset from a source").click()
        page.get_by_label("Its name on the board").fill("Feed pump")
        self.press("List the tags")
        for tag in COLUMNS:
            page.get_by_label(f"Use P1.{tag}").check()
        page.get_by_label("Name of P1.flow").fill("Flow")
        self.look("add-asset")
        self.press("Fetch the history")
        self.expect(page.get_by_text("1,000 rows of 3 columns")).to_be_visible()
        self.press("Run")
        self.press("Start watching")
        until(lambda: self.sql("SELECT 1 FROM positions"))
        self.stop_server(self.server)
        insert(FAULTY[:150])
        self.serve("--config", "plant.toml", "--port", self.port)
        page.locator("td a").first.click()
        self.press("Acknowledge")
        self.expect(page.get_by_role("cell", name="Reliability", exact=True)).to_be_visible()
        self.assertEqual(self.call("GET /api/cases")["cases"][0]["sensor_1"], "Flow")
        page.goto(f"{self.url}/#/add")
        self.press("Stop watching Feed pump")
        until(lambda: not self.call("GET /api/assets/Feed pump")["watched"])
        self.press("Sign out Reliability")
        self.expect(page.get_by_label("Token")).to_be_visible()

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
        page.locator("[name=bad]").set_input_files(sorted(self.folder.glob("plates/test/stain/*")))
        page.locator(".drawn").scroll_into_view_if_needed()
        box = page.locator(".drawn").bounding_box()
        page.mouse.move(box["x"] + 1, box["y"] + 1)
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] / 4, box["y"] + box["height"] / 8)
        page.mouse.up()
        self.assertAlmostEqual(float(page.get_by_label("Width, %").input_value()), 25, delta=1)
        self.look("new-images")
        self.press("Run")
        self.expect(page.get_by_text("Faults found")).to_be_visible()
        [run] = (json.loads(file.read_text()) for file in self.folder.glob("home/andon/line/runs/*/run.json"))
        self.assertEqual((run["options"]["mask"], run["limits"]["escapes"]["of"]), ("mask.png", 2))
        (self.folder / "drop").mkdir()
        shutil.copy(bad, self.folder / "drop/first.bmp")
        watch = self.watching("camera", "drop")
        page.get_by_role("link", name="Board", exact=True).click()
        page.locator(".row:not(.green, .off)", has_not_text="No readings yet").get_by_role(
            "link", name="camera"
        ).click()
        self.expect(page.locator(".picture").first).to_be_visible()
        self.expect(page.locator(".lead.green")).to_have_count(0)
        self.look("camera")
        self.press("False alarm", page.locator(".event").first)
        page.get_by_label("Your name").fill("Inspector")
        self.press("Dismiss")
        self.press("Undo step 1")
        self.press("Undo", page.locator("dialog"))
        self.expect(page.get_by_text("Undid step 1.")).to_be_visible()
        versions = self.feedback("versions", "camera")["versions"]
        self.assertEqual([version["sha256"] == versions[0]["sha256"] for version in versions], [True, False, True])

        page.get_by_role("link", name="Station").click()
        self.expect(page.locator(".verdict")).to_contain_text("Reject")
        self.expect(page.locator(".part rect").first).to_be_visible()
        self.look("station-reject")
        for image in sorted(self.folder.glob("plates/test/good/*")):
            shutil.copy(image, self.folder / "drop")
        self.expect(page.get_by_text("Passed, of the last 11")).to_be_visible()
        self.sql("UPDATE events SET body = json_set(body, '$.verdict', 'needs_review') WHERE serial = 1")
        self.expect(page.locator(".queue article").first).to_contain_text("first.bmp")
        self.look("station")
        self.press("first.bmp is good")
        self.expect(page.locator(".queue article", has_text="first.bmp")).to_have_count(0)
        watch.stop()
        self.expect(page.locator(".lead.off")).to_contain_text("Last part")
        self.look("station-stopped")
        page.get_by_role("link", name="Events and versions").click()
        self.press("Retrain")
        self.expect(page.locator("dialog .problem")).to_contain_text("1 that people called good")

    def test_recordings_and_cycles_are_run(self):
        subprocess.run([BUILD / "andon_demo_bearing", self.folder / "motor"], check=True)
        subprocess.run([BUILD / "andon_demo_press", self.folder / "good.csv", self.folder / "today.csv"], check=True)
        self.serve()
        page = self.open(LAPTOP)
        page.get_by_text("Start a run").click()
        page.locator("input[type=file]").first.set_input_files(sorted(self.folder.glob("motor/*")))
        for label, value in (("Speed of the shaft", "1500"), ("The first so many", "30"), ("Outer race", "3.585")):
            page.get_by_label(label).fill(value)
        self.look("new-recordings")
        self.press("Run")
        self.expect(page.frame_locator("iframe").get_by_text("Fault found: outer race")).to_be_visible()

        page.get_by_role("link", name="New run").click()
        self.press("Clear")
        page.locator("input[type=file]").first.set_input_files(self.folder / "today.csv")
        page.get_by_label("For machine cycles").select_option("Cycle")
        self.expect(page.get_by_text("Confirm the roles")).to_have_count(0)
        self.look("new-cycles")
        self.press("Run")
        self.expect(page.frame_locator("iframe").get_by_text("of 200 cycles alarmed")).to_be_visible()

    def test_from_the_board_to_a_closed_case_by_keyboard_behind_a_token(self):
        model = self.fit()
        lines = {
            "Feed pump 1": readings(2000, 300, (0, 260, 300, -8)),
            "Dryer <i>fan": readings(2000, 300, (2, 100, 140, 7), (2, 200, 230, 6)),
            "Feed pump 2": readings(2000, 100),
        }
        for name, rows in lines.items():
            self.watching(model, "--asset", name, "--area", name.split()[0]).send([HEADER, *rows])
        self.environment["ANDON_TOKEN"] = "0123456789abcdef"
        self.serve()
        page = self.open(TABLET)
        page.get_by_label("Token").fill(self.environment["ANDON_TOKEN"])
        self.press("Sign in")
        self.expect(page.locator(".row .who a")).to_have_text(list(lines))
        for row, word in zip(page.locator(".row").all(), ("Fault", "Check", "Healthy"), strict=True):
            self.expect(row.get_by_role("img", name=word)).to_be_visible()
        self.look("board")
        page.get_by_label("Group by area").check()
        page.get_by_label("Search").fill("pump")
        self.expect(page.locator(".area h2, .row .who a")).to_have_text(["Feed", "Feed pump 1", "Feed pump 2"])
        self.key("Wall screen")
        self.expect(page.locator(".tile")).to_have_text(["Feed pump 1Fault: flow", "Feed pump 2Healthy"])
        self.look("wall")

        self.key("Board")
        self.key(page.locator(".row.red .what").text_content())
        self.expect(page.locator(".evidence .when")).to_contain_text("14:19")
        self.key("Chart. The arrow keys read its values.")
        page.keyboard.press("Home")
        self.expect(page.locator(".readout").first).to_contain_text("expected 50")
        self.key("Acknowledge")
        page.keyboard.type("Day shift\n")
        self.expect(page.locator(".lead .badge").first).to_have_text("Acknowledged")
        self.key("Real fault")
        self.type("Blocked strainer", MARKUP)
        id = page.url.split("/")[-1]
        self.feedback("shelve", id, "--until", date.today() + timedelta(2), "--by", "Planner")
        self.key("Confirm")
        self.expect(page.locator("dialog .problem")).to_contain_text("Planner came first")
        self.expect(page.get_by_label("Note")).to_have_value(MARKUP)
        self.look("conflict")
        self.key("Confirm")
        self.expect(page.locator("td q")).to_have_text(MARKUP)
        self.look("case")
        page.emulate_media(media="print")
        self.expect(page.get_by_text("Name and date")).to_be_visible()
        self.expect(page.get_by_role("button")).to_have_count(0)
        page.emulate_media(media="screen")

        self.key("Board")
        self.key("Dryer <i>fan")
        self.expect(page.locator(".trace .label > b")).to_have_text(COLUMNS)
        page.locator("td a").nth(1).click()
        self.expect(page.get_by_text("Around the case")).to_be_visible()
        self.key("No fault")
        self.expect(page.locator(".preview")).to_contain_text("It would have kept 1 other case quiet")
        self.look("dismissal")
        self.key("Dismiss")
        self.expect(page.locator(".lead .badge").first).to_have_text("No fault")
        self.key("Review")
        self.expect(page.locator(".figures")).to_contain_text("50%")
        self.look("review")

        self.key("Dryer <i>fan")
        self.press("Mark downtime")
        self.type("noon", "later")
        self.key("Show what it would do")
        self.expect(page.locator("dialog .problem")).to_contain_text("'noon'")
        page.keyboard.press("Escape")
        self.look("asset")
        self.key("Undo step 4")
        self.expect(page.locator(".preview")).to_contain_text("Closed as no fault")
        self.key("Undo")
        self.expect(page.get_by_role("cell", name="New", exact=True)).to_have_count(2)
        self.key("Restore version 2")
        self.key("Restore")
        until(lambda: self.feedback("versions", "Dryer <i>fan")["version"] == 2)
        self.stop_server(self.server)
        self.expect(page.locator("#offline")).to_be_visible()

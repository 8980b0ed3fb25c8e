"""A made-up ring of devices, each linked to the next few, in which one fault at a time is planted."""

import math
import random

from harness import MODULE, ROOT, CommandLineTest

NODES = 400
CASE = ROOT.parent / "shared/cases/graph_isolated_nodes"


def name(node):
    return f"plc{node % NODES:03}"


def ring(seed=1):
    dice = random.Random(seed)
    return [(name(a), name(a + step)) for a in range(NODES) for step in dice.sample(range(1, 12), 3)]


class Graphs(CommandLineTest):
    def write(self, file, header, rows):
        (self.folder / file).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
        return file

    def nodes(self, file="nodes.csv", odd=None):
        dice = random.Random(2)
        heat = [60 + 10 * math.sin(2 * math.pi * node / NODES) + dice.gauss(0, 0.3) for node in range(NODES)]
        if odd is not None:
            heat[odd] = 120 - heat[odd]
        return self.write(file, "id,heat", [(name(node), round(heat[node], 2)) for node in range(NODES)])

    def ranked(self, folder="andon-run"):
        return sorted(self.rows(f"{folder}/scores.csv"), key=lambda row: -float(row["score"]))

    def test_a_healthy_graph_gives_no_finding(self):
        done = self.andon("run", self.nodes(), "--edges", self.write("edges.csv", "source,target", ring()))
        self.assertIn("Nothing was found", done.stdout)

    def test_a_reading_that_is_ordinary_but_unlike_its_neighbours_is_named(self):
        done = self.andon("run", self.nodes(odd=80), "--edges", self.write("edges.csv", "source,target", ring()))
        self.assertRegex(done.stdout, r"most unusual is node plc080\. It is unlike its neighbours: its heat is 50")
        self.assertIn("neighbours", self.ranked()[0]["cause"])

    def test_an_edge_list_alone_shows_a_scanner_whose_name_stays_text(self):
        scan = [("<b>laptop", name(node)) for node in range(0, NODES, 5)]
        self.andon("run", self.write("edges.csv", "source,target", ring() + scan))
        self.assertEqual(self.json("andon-run/run.json")["kind"], "graph")
        self.assertEqual((self.ranked()[0]["id"], self.ranked()[0]["alarm"]), ("<b>laptop", "1"))
        page = (self.folder / "andon-run/report.html").read_text()
        self.assertIn("80 neighbours, 20 shown", page)
        self.assertNotIn("<b>laptop", page)

    def test_any_table_detector_takes_the_features(self):
        scan = [("laptop", name(node)) for node in range(0, NODES, 5)]
        self.andon("run", self.write("edges.csv", "source,target", ring() + scan), "--method", "KNN")
        self.assertEqual(self.ranked()[0]["id"], "laptop")

    def test_a_later_graph_scores_alike_by_run_and_by_score_in_any_order(self):
        edges = self.write("edges.csv", "source,target", ring())
        today = self.nodes("today.csv", odd=80)
        self.andon("run", self.nodes(), "--edges", edges, "--test", today)
        lines = (self.folder / today).read_text().splitlines()
        self.write(today, lines[0], [[line] for line in reversed(lines[1:])])
        self.write(edges, "source,target", reversed(ring()))
        self.andon("score", "andon-run/model.andon", today, "--edges", edges, "--threads", 1)
        self.assert_same_scores(self.rows("andon-scores/scores.csv")[::-1], self.rows("andon-run/scores.csv"))
        self.assertEqual(self.ranked()[0]["id"], "plc080")
        self.assertIn("--edges", self.andon("score", "andon-run/model.andon", today, code=2).stderr)

    def test_a_tight_group_shows_although_hubs_have_more_triangles(self):
        dice = random.Random(3)
        links = [(0, 1)]
        for node in range(2, NODES):  # each joins both ends of a link, so well-linked nodes gain most
            links += [(node, end) for end in dice.choice(links)]
        group = range(NODES - 7, NODES)
        links += [(a, b) for a in group for b in group if b < a]
        self.andon("run", self.write("edges.csv", "source,target", [(name(a), name(b)) for a, b in links]))
        causes = {row["id"]: row["cause"] for row in self.ranked()[:8]}  # the greatest hub is like no other node too
        self.assertEqual([causes.get(name(node)) for node in group], 7 * ["triangle surplus"])

    def test_the_autoencoder_learns_from_the_neighbours_and_scores_a_later_graph_in_any_order(self):
        if not MODULE.exists():
            self.skipTest("this build has no neural module")
        edges = self.write("edges.csv", "source,target", ring())
        today = self.nodes("today.csv", odd=80)
        self.andon("run", self.nodes(), "--edges", edges, "--test", today, "--method", "GCNAE")
        self.assertEqual((self.ranked()[0]["id"], self.ranked()[0]["alarm"]), ("plc080", "1"))
        lines = (self.folder / today).read_text().splitlines()
        self.write(today, lines[0], [[line] for line in reversed(lines[1:])])
        self.write(edges, "source,target", reversed(ring()))
        self.andon("score", "andon-run/model.andon", today, "--edges", edges, "--threads", 1)
        self.assert_same_scores(self.rows("andon-scores/scores.csv")[::-1], self.rows("andon-run/scores.csv"))

        scan = [("laptop", name(node)) for node in range(0, NODES, 5)]
        self.andon("run", self.write(edges, "source,target", ring() + scan), "--method", "gcnae", "--out", "bare")
        self.assertEqual(self.ranked("bare")[0]["id"], "laptop")

    def test_isolated_nodes_score_below_an_extreme_one(self):
        if not CASE.exists():
            self.skipTest("the shared cases are not beside the project")
        self.andon("run", CASE / "nodes.csv", "--edges", CASE / "edges.csv")
        self.assertEqual((len(self.ranked()), self.ranked()[0]["id"]), (120, "n057"))

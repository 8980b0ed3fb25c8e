"""The public sets as `andon judge collect --sets` takes them. A language model wrote their tasks."""

import csv
import gzip
from pathlib import Path
from typing import Any

LabelledSet = dict[str, Any]

# By a set's name, or else by the part of it before the first underscore.
TASKS = {
    "ai4i2020": "Milling machine log with temperatures, speed, torque and tool wear; find the parts made as it failed",
    "aloi": "Colour histograms of photographed objects; find the objects that do not belong",
    "annthyroid": "Hormone levels from blood tests; find the patients whose thyroid is out of order",
    "arrhythmia": "Hundreds of ECG measurements for each patient; find those with a rare kind of irregular heartbeat",
    "breastw": "Cell samples graded from 1 to 10 on nine features; find the malignant ones",
    "celeba": "Yes-or-no attributes of portrait photos; find the rare kind of face",
    "cover": "Elevation, slope and distances of forest plots; find the plots with an unusual kind of tree",
    "donors": "Counts and flags on school funding requests; find the exceptional requests",
    "fault": "Size, shape and brightness of marks on steel plates; find those that fit no known defect class",
    "hepatitis": "Symptoms and blood values of a few liver patients; find those at greatest risk",
    "http": "Duration and byte counts of web connections; find the attacks",
    "internetads": "Word flags and sizes of images on web pages; find the advertisements",
    "letter": "Shape statistics of pairs of printed letters; find the pairs with a stray letter",
    "lymphography": "Graded findings from lymph node images; find the rare diagnoses",
    "magic_gamma": "Shape of light flashes seen by a telescope; find the background events among the gamma rays",
    "mnist": "Pixel values of handwritten zeros; find the other digits among them",
    "musk": "Shape measurements of molecules; find the musks among the ordinary ones",
    "optdigits": "Pixel counts of scanned digits; find the digit that should not be there",
    "pageblocks": "Size and ink density of blocks on scanned pages; find the blocks that are not text",
    "pima": "Glucose, blood pressure and weight from a health screening; find the patients with diabetes",
    "skin": "Red, green and blue values of pixels; find those that show skin",
    "smtp": "Duration and byte counts of mail connections; find the attacks",
    "stamps": "Colour and print features of stamps on documents; find the forged ones",
    "thyroid": "Six thyroid measurements for each patient; find the overactive cases",
    "vertebral": "Angles of the pelvis and lower spine; find the patients who differ from the rest",
    "waveform": "Noisy waveforms sampled at 21 points; find those of another shape",
    "wbc": "Graded features of breast cell samples; find the few malignant ones",
    "wdbc": "Radius, texture and shape of cell nuclei; find the malignant tumours",
    "wine": "Chemical analysis of wine lots; find the lots from another grape",
    "wpbc": "Measurements of removed tumours; find the patients whose cancer came back",
    "yeast": "Sequence scores of yeast proteins; find those from an unusual part of the cell",
    "msl": "One telemetry channel of a Mars rover with its command flags; find when the channel misbehaves",
    "nab_ambient_temperature": "Hourly temperature of an office; find when the air conditioning failed",
    "nab_cpu_utilization": "CPU load of a server cluster every five minutes; find when it was misconfigured",
    "nab_ec2_request_latency": "Request latency of a cloud server; find the outages",
    "nab_machine_temperature": "Temperature inside a large industrial machine; find the shutdowns and failures",
    "psm": "Pooled metrics of a group of application servers, one row a minute; find the incidents",
    "skab": "Water pump loop with vibration, current, pressure, temperature and flow; find valve and rotor faults",
    "smd": "CPU, memory, disk and network metrics of one server; find the incidents",
    "tep": "Chemical plant with a reactor, condenser and stripper under closed-loop control; find process upsets",
    "ucr": "A blood pressure signal with a steady beat; find the one beat that has the wrong shape",
    "books": "Books linked when they are bought together, with prices and ratings; find the listings flagged as odd",
    "disney": "Films linked when they are bought together, with prices and ratings; find the odd listings",
    "enron": "Mail accounts linked by their messages, with statistics of each; find the spam senders",
    "gen": "A random network whose nodes have attributes; find tight cliques and nodes unlike their neighbours",
    "inj_cora": "Papers linked by citations, with word flags; find citation rings and papers unlike those they cite",
    "adfi_hazelnut": "Photos of hazelnuts; find the cracked ones",
    "elpv_mono": "Electroluminescence images of solar cells; find cracks and dead areas",
    "headct": "CT slices of heads; find those with bleeding",
    "loco_juice_bottle": "Photos of juice bottles; find wrong or missing labels and wrong fill levels",
    "magnetic_tile": "Surface photos of magnetic tiles; find blowholes, cracks and frayed edges",
    "mvtec_metal_nut": "Photos of metal nuts; find bent, scratched, stained and flipped ones",
    "mvtec_screw": "Photos of screws lying at any angle; find damaged threads, tips and heads",
    "mvtec_toothbrush": "Photos of toothbrush heads; find missing, bent and dirty bristles",
}

# Sets that share a source, beyond the families of series.
RELATED = {"annthyroid": "thyroid", "wbc": "breastw", "smtp": "http", "wpbc": "wdbc"}
FAMILIES = ("gen", "mvtec")
MOST_FAULTY_ALONE = 0.25


def described(folder: Path) -> LabelledSet:
    name, kind = folder.name, folder.parent.name
    family = name.split("_")[0]
    group = family if kind == "timeseries" or family in FAMILIES else RELATED.get(name, name)
    entry = {"name": name, "group": group, "task": TASKS.get(name) or TASKS[family]}
    if kind == "image":
        return entry | {"data": str(folder)}
    if kind == "graph":
        return entry | {"data": f"{folder}/nodes.csv.gz", "edges": f"{folder}/edges.csv.gz", "label": "label"}
    files = {"data": f"{folder}/train.csv.gz", "test": f"{folder}/test.csv.gz"}
    return entry | files | {"label": "label", "kind": "table" if kind == "tabular" else "series"}


def public_sets(data: Path, kind: str) -> list[LabelledSet]:
    return [described(folder) for folder in sorted((data.resolve() / kind).glob("*/"))]


def without_history(data: Path) -> list[LabelledSet]:
    """The test files by themselves, where faults are rare enough to be told from the rest."""
    sets = []
    for entry in public_sets(data, "tabular") + public_sets(data, "timeseries"):
        test = entry.pop("test")
        with gzip.open(test, "rt") as file:
            labels = [float(row[entry["label"]]) for row in csv.DictReader(file)]
        if sum(labels) <= MOST_FAULTY_ALONE * len(labels):
            sets.append(entry | {"name": entry["name"] + "_alone", "data": test})
    return sets

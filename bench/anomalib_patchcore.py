"""Run anomalib's PatchCore with its default settings on one set, and print its AUROC and timings as JSON."""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import torch
from anomalib.data.utils import read_image
from anomalib.models import Patchcore
from anomalib.models.components import KCenterGreedy
from sklearn.metrics import roc_auc_score

BATCH = 8
CONTENDERS = 1024
ROWS_AT_ONCE = 16384


def select_in_rounds(sampler: Any) -> list[int]:
    """The same greedy choice as anomalib's, in minutes where that takes hours: see src/numeric/coreset.cpp."""
    sampler.model.fit(sampler.embedding)
    points = sampler.model.transform(sampler.embedding)
    norms = points.square().sum(1)
    gaps = torch.full_like(norms, torch.inf)
    chosen, known = [int(torch.randint(len(points), (1,)))], 0
    while len(chosen) < sampler.coreset_size:
        new, known = chosen[known:], len(chosen)
        for part, norm, gap in zip(*(whole.split(ROWS_AT_ONCE) for whole in (points, norms, gaps)), strict=True):
            torch.minimum(gap, torch.addmm(norms[new], part, points[new].T, alpha=-2).amin(1) + norm, out=gap)
        gaps[new] = -torch.inf
        furthest, contenders = gaps.topk(min(CONTENDERS, len(gaps)))
        between = torch.cdist(points[contenders], points[contenders]).square().numpy()
        left, bound = furthest.numpy(), float(furthest[-1])
        while len(chosen) < sampler.coreset_size and left[best := left.argmax()] >= bound:
            chosen.append(int(contenders[best]))
            left = left.clip(max=between[best])
            left[best] = -torch.inf
    return chosen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("backbone")
    parser.add_argument(
        "--quick-coreset", action="store_true", help="for accuracy only: the timings are not anomalib's"
    )
    options = parser.parse_args()
    if options.quick_coreset:
        KCenterGreedy.select_coreset_idxs = select_in_rounds
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    module = Patchcore(backbone=options.backbone)

    def outputs(files: list[Path]) -> list[Any]:
        def batch(start: int) -> Any:
            images = (read_image(file, as_tensor=True) for file in files[start : start + BATCH])
            return torch.stack([module.pre_processor.transform(image) for image in images])

        return [module.model(batch(start)) for start in range(0, len(files), BATCH)]

    test = sorted(options.folder.glob("test/*/*"))
    start = time.perf_counter()
    module.model.train()
    outputs(sorted(options.folder.glob("train/good/*")))
    module.fit()
    fitted = time.perf_counter()
    module.model.eval()
    scores = torch.cat([output.pred_score for output in outputs(test)])
    timings = {"fit": fitted - start, "score": time.perf_counter() - fitted}
    print(json.dumps(timings | {"auroc": roc_auc_score([file.parent.name != "good" for file in test], scores)}))


if __name__ == "__main__":
    main()

"""What a PyOD user would write: pyod_script.py DATA [TEST] prints ADEngine's report."""

import sys

import pandas as pd
from pyod.utils.ad_engine import ADEngine


def main() -> None:
    tables = [pd.read_csv(path).select_dtypes("number").to_numpy() for path in sys.argv[1:]]
    engine = ADEngine()
    result = engine.detect(*tables)
    print(engine.generate_report(result, result["analysis"]))


if __name__ == "__main__":
    main()

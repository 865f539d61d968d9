"""The columns of a table: each metric over all pairs, and then the headline of each split."""

from collections.abc import Collection

from scenegauge.benchmark.exhibits import TableColumn

_METRICS = {"coverage": "Coverage", "ms": "MS", "ma": "MA", "rr": "RR"}
_SETS = {
    "test_single_obj": "Single Object",
    "test_multiple_obj": "Multiple Objects",
    "test_scale": "Scale",
}


def table_columns(groups: Collection[str], headline: str) -> list[TableColumn]:
    columns = [TableColumn(title, None, name, over="Overall") for name, title in _METRICS.items()]
    present = [group.removeprefix("set/") for group in groups if group.startswith("set/")]
    for dataset in dict.fromkeys([*_SETS, *present]):
        heading = f"{_SETS.get(dataset, dataset)} ({_METRICS[headline]})"
        splits = [group for group in groups if group.startswith(f"{dataset}/")]
        columns += [TableColumn(_title(split), split, over=heading) for split in splits]
    return columns


def _title(split: str) -> str:
    conditions = split.partition("/")[2]
    return conditions.replace("_", " ").replace("-", ", ").capitalize()

"""The columns of the challenge's leaderboard, and of the tables of papers on ETH/UCY."""

from collections.abc import Collection

from scenegauge.benchmark.exhibits import TableColumn

_CHALLENGE = {f"Scenario_{number}": f"SC{number}" for number in range(1, 6)}
_ETH_UCY = {"eth": "ETH", "hotel": "Hotel", "univ": "Univ", "zara1": "Zara1", "zara2": "Zara2"}


def table_columns(groups: Collection[str]) -> list[TableColumn]:
    scenarios = [group for group in groups if "/" not in group]
    titles = _CHALLENGE | _ETH_UCY
    titles |= {name: name for name in scenarios if name not in titles}
    overall = "Total"
    if all(name in _ETH_UCY for name in scenarios):
        overall = "Avg."
    return [
        TableColumn(metric.upper(), group, metric, over=title)
        for group, title in [*titles.items(), (None, overall)]
        for metric in ("ade", "fde")
    ]

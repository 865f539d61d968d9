"""What an entry's page and `submit` say beside its figures."""


def entry_notes(
    scored: int, missing: int, not_asked: int, surplus: int, failed: int = 0
) -> list[str]:
    """All are numbers of items."""
    notes = []
    if missing:
        notes.append(
            f"This entry is partial: it has no prediction for {missing:,} of the {scored:,} items "
            "that are scored. They count against it, and it is not ranked on the whole board."
        )
    if not_asked:
        notes.append(
            f"It was made on an earlier download, in which {not_asked:,} of them were absent or "
            "different. Download the benchmark again for a full entry."
        )
    if failed:
        notes.append(
            f"Its model failed on {failed:,} of the {scored:,} items, which count against it."
        )
    if surplus:
        notes.append(
            f"It also answers {surplus:,} items that this board does not score, so its figures can "
            f"differ from a report's. All entries are scored on the same {scored:,}."
        )
    return notes

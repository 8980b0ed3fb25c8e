"""Parquet files, which the core does not read."""

from pathlib import Path
from typing import Any

from andon._errors import InputError
from andon._frames import import_arrow


def files_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.parquet")) if folder.is_dir() else []


def is_parquet(path: Path) -> bool:
    if path.is_dir():
        return bool(files_in(path)) or any(path.glob("*=*/**/*.parquet"))
    return path.suffix.lower() in (".parquet", ".pq") and path.exists()


def read_parquet(path: Path) -> Any:
    """A file, or a folder as one table."""
    arrow = import_arrow("Parquet")
    try:
        table = arrow.parquet.read_table(path)
    except (arrow.ArrowException, OSError) as error:
        raise InputError(f"{path}: this is not readable as Parquet ({error}). Export it again.") from None
    unnamed = [field for field in table.schema if field.name.startswith("__index_level_")]  # as pandas saves an index
    return table.drop_columns([field.name for field in unnamed if arrow.types.is_integer(field.type)])


def read_assets(files: list[Path], column: str) -> Any:
    """The files as one table, whose `column` has each row's file."""
    arrow = import_arrow("Parquet")
    tables = [read_parquet(file) for file in files]
    named = [
        table.append_column(column, arrow.repeat(file.stem, len(table)))
        for file, table in zip(files, tables, strict=True)
    ]
    try:
        return arrow.concat_tables(named, promote_options="permissive")
    except arrow.ArrowException as error:
        raise InputError(f"{files[0].parent}: its files make no one table ({error}). Give a column one type.") from None

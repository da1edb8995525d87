"""The data folder, which holds everything that twiceshy keeps."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from twiceshy.app import data_folder
from twiceshy.core import config_files, language
from twiceshy.core.errors import TwiceshyError, reason
from twiceshy.core.language import tr
from twiceshy.hook import index
from twiceshy.store.database import explained, open_store, scratch_copy, scratch_store


@dataclass(frozen=True)
class Home:
    folder: Path

    @classmethod
    def find(cls) -> "Home":
        return cls(data_folder.find())

    @property
    def store_file(self) -> Path:
        return self.folder / "twiceshy.db"

    @property
    def config_file(self) -> Path:
        # Not in a folder of its own: a pass started by a host may not share the user's XDG
        # variables, and must never miss the privacy settings.
        return self.folder / data_folder.CONFIG_FILE

    @property
    def index_file(self) -> Path:
        return self.folder / index.FILE_NAME

    @property
    def error_log(self) -> Path:
        return self.folder / "errors.log"

    def load_config(self, project_root: Path | None = None) -> config_files.Loaded:
        loaded = config_files.load(self.config_file, project_root)
        language.choose(loaded.config.language)
        return loaded

    def make(self) -> None:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise TwiceshyError(
                tr(
                    f"The data folder {self.folder} cannot be made: {error.strerror}. "
                    "Set TWICESHY_HOME to a folder that you can write to.",
                    f"无法创建数据文件夹 {self.folder}：{reason(error)}。"
                    "请把 TWICESHY_HOME 设为一个你有权写入的文件夹。",
                )
            ) from error

    @contextmanager
    def store(self, *, create: bool = True) -> Iterator[sqlite3.Connection]:
        """Without `create`, a store that is not there yet reads as an empty one."""
        if create:
            self.make()
        exists = create or self.store_file.exists()
        try:
            with closing(open_store(self.store_file) if exists else scratch_store()) as db:
                yield db
        except sqlite3.Error as error:
            raise explained(error, self.store_file) from error

    @contextmanager
    def rehearsal(self) -> Iterator[sqlite3.Connection]:
        """A copy of the store for a dry run to change."""
        with self.store(create=False) as db, closing(scratch_copy(db)) as copy:
            yield copy

    def write(self, file: Path, data: bytes, mode: int = 0o600) -> None:
        """Replace one of our own files, so that a hook sees either all of it or none."""
        draft = file.with_name(f".{file.name}.{os.getpid()}")
        try:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as out:
                out.write(data)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)

"""Teammates: each has a home of their own, and a clone of one repository."""

import contextlib
import os
from unittest import mock

import pytest

from tests.support.agent import Agent
from tests.support.product import Twiceshy, git, repository

LESSONS = ".twiceshy/lessons"


class Member:
    def __init__(self, name, origin):
        self.home = origin.parent / name
        self.shop = self.home / "shop"
        self.home.mkdir()
        (self.home / ".gitconfig").write_text(
            f"[user]\nname = {name}\nemail = {name}@example.com\n"
        )
        git(self.home, "clone", origin, "shop")
        self.product = Twiceshy(self.home)

    @contextlib.contextmanager
    def at_work(self):
        with mock.patch.dict(os.environ, HOME=str(self.home)), contextlib.chdir(self.shop):
            yield self.product

    def __call__(self, *arguments, status=0):
        with self.at_work() as twiceshy:
            return "".join(twiceshy(*arguments, status=status))

    def json(self, *arguments):
        with self.at_work() as twiceshy:
            return twiceshy.json(*arguments)

    def learns(self, mistake):
        with self.at_work() as twiceshy:
            return twiceshy.teach(mistake, self.shop)

    def states(self, rule, *options):
        return self.json("remember", rule, *options)["id"]

    def shares(self, id, *options):
        self("team", "share", id, "--yes", *options)
        return id

    def lessons(self, status="active"):
        return {o["text"]: o for o in self.json("list", "--all") if o["status"] == status}

    def files(self):
        return sorted((self.shop / LESSONS).glob("*.md"))

    def writes(self, name, text):
        (self.shop / LESSONS).mkdir(parents=True, exist_ok=True)
        (self.shop / LESSONS / name).write_text(text, "utf-8")

    def commits(self):
        git(self.shop, "add", "--all")
        git(self.shop, "commit", "--allow-empty", "-m", f"By {self.home.name}")

    def pushes(self):
        self.commits()
        self.pulls()
        git(self.shop, "push")

    def pulls(self):
        git(self.shop, "pull", "--rebase")
        self("team", "sync")

    @contextlib.contextmanager
    def agent(self, folder=None):
        with self.at_work() as twiceshy:
            twiceshy.install()
            yield Agent(twiceshy, "claude-code", folder or self.shop)


@pytest.fixture
def origin(home):
    git(home, "clone", "--bare", repository(home / "first"), "origin.git")
    return home / "origin.git"


@pytest.fixture
def alice(origin):
    member = Member("alice", origin)
    member("team", "trust", "--yes")
    return member


@pytest.fixture
def bruno(origin):
    member = Member("bruno", origin)
    member("team", "trust", "--yes")
    return member

"""Letting the progress of a long wait, such as a download, reach the terminal."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

uncaptured: Callable[[], AbstractContextManager[object]] = nullcontext
"""The plugin replaces this with a pause in pytest's capturing of output."""

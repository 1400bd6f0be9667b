"""What follows a failed call: the next key, a pause and another try, or the end of the run."""

import random
from typing import Literal

from pytest_vibevideo.errors import FatalError
from pytest_vibevideo.llm.keys import read_keys
from pytest_vibevideo.records.calls import Call
from pytest_vibevideo.records.rollout import GatewayEnding

_LONGEST_PAUSE_S = 60.0
_FIREWALL_RETRIES = 3


class UnusableModelError(FatalError):
    def __init__(self, message: str, ending: GatewayEnding = "unknown_model") -> None:
        super().__init__(message)
        self.ending = ending


def backoff_s(first_s: float, retries: int) -> float:
    """It doubles with each retry. The jitter keeps workers that failed together from trying again together."""
    return min(first_s * 2.0 ** min(retries, 30), _LONGEST_PAUSE_S) * random.uniform(1, 1.25)


class RetryPolicy:
    """What the calls to one model have shown so far."""

    def __init__(self, key_env: str | None) -> None:
        self._key_env = key_env
        self._has_answered = False
        self._spent: dict[str, Call] = {}
        """The keys that can no longer be used, each with the call that showed it."""

    @property
    def keys(self) -> list[str]:
        """The keys to try in turn. For a server that takes no key, it is one empty string."""
        return read_keys(self._key_env) if self._key_env else [""]

    def usable_key(self) -> str:
        for key in self.keys:
            if key not in self._spent:
                return key
        call = self._spent[self.keys[-1]]
        whose = f"Every key in {self._key_env}" if self._key_env else "A request without a key (set key_env)"
        if call.status == "out_of_credit":
            raise UnusableModelError(f"{whose} is out of credit for {call.model}. {call.failure}", "out_of_credit")
        raise UnusableModelError(f"{whose} was refused for {call.model}. {call.failure}", "refused_key")

    def next_step(self, call: Call, key: str, retries: int) -> Literal["done", "next_key", "retry"]:
        """Raises `UnusableModelError` for a fault that every later call would meet too."""
        self._has_answered |= call.status == "answered" and call.kind != "token_count"
        if call.cause in ("refused_key", "out_of_credit"):
            self._spent[key] = call
            self.usable_key()
            return "next_key"
        if call.cause == "not_served" and not self._has_answered:
            raise UnusableModelError(f"{call.model} is not served. {call.failure}")
        if call.cause == "untrusted_certificate":
            raise UnusableModelError(
                f"The certificate of {call.model}'s server is not trusted: {call.error}. Behind a company's proxy, set "
                "SSL_CERT_FILE to a PEM file that holds its authority beside the usual ones.",
                "unreachable",
            )
        if call.cause == "firewall" and not self._has_answered and retries >= _FIREWALL_RETRIES:
            raise UnusableModelError(f"A firewall or proxy blocks calls to {call.model}. {call.failure}", "unreachable")
        return "retry" if call.cause in ("busy", "temporary", "firewall") else "done"

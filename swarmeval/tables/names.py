"""Add a detail to the name of a system or a task, to tell it from another of the same name."""

import hashlib

from swarmeval.credentials import may_contain_credential

#: A longer value is shown as a hash.
_LONGEST_VALUE = 40


def with_detail(name: str, detail: str) -> str:
    """`react (gpt-4o)` with the detail `k=3` gives `react (gpt-4o, k=3)`."""
    if name.endswith(")"):
        return f"{name[:-1]}, {detail})"
    return f"{name} ({detail})"


def with_setting(name: str, setting: str, value: str) -> str:
    """A system's name with one of its settings: `swarm (n_agent=2)`, or `react (gpt-4o)`."""
    if setting == "model":
        return f"{name} ({value})"
    return with_detail(name, f"{setting}={short_value(setting, value)}")


def setting_order(setting: str) -> tuple[bool, bool, str]:
    """A key to sort settings by, as they stand in a name."""
    return setting != "model", setting != "n_agent", setting


def short_value(key: str, text: str) -> str:
    """A setting's value, or a hash of it if it is long, unprintable or may be a secret."""
    is_secret = may_contain_credential(f"{key}={text}")
    if is_secret or len(text) > _LONGEST_VALUE or not text.isprintable():
        return "#" + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]
    return text

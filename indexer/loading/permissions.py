"""Who may see a document, as exports write it. Whatever is unclear stops the load rather than publish a page."""

import re
from collections.abc import Iterable
from typing import Any

from corpus.errors import ClickrankError
from indexer.reading.lists import split_list

ALIASES = ["access_control_list", "allowed_groups", "权限", "访问权限", "權限"]
_SUSPECT = re.compile(
    r"\b(acls?|groups?|roles?|departments?|depts?|teams|permissions?|perms|access|allow(ed|list)?|den(y|ied)|readers"
    r"|viewers|principals?|audiences?|visibility|visible|restrict(ed|ions?)|private|public|confidential(ity)?|security"
    r"|clearance|sensitivity|shared|can (read|view)|internal|user segment|(user|read|view)(groups|roles))\b"
    r"|权限|權限|部门|部門|角色|用户组|群组|可见|密级|保密|公开"
)
_HARMLESS = re.compile(r" (url|link|count|at|time|date)$|^(internal|public) id$")


def find_suspect(names: Iterable[str]) -> str | None:
    """The first name that sounds like permissions."""
    words = {name: re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower() for name in names}
    return next((name for name, said in words.items() if _SUSPECT.search(said) and not _HARMLESS.search(said)), None)


def check_none_unmapped(unused: Iterable[str]) -> None:
    if name := find_suspect(unused):
        raise ClickrankError(
            f"{name!r} looks like permissions; give --map 'acl={name}' if it lists who may see a document, "
            f"--keep '{name}' if it is an ordinary field, or --ignore '{name}' to drop it"
        )


def read_acl(value: Any) -> tuple[str, ...] | None:
    """No value is everybody. An empty list is nobody."""
    if value is None:
        return None
    groups = split_list(value.strip()) if isinstance(value, str) else value if isinstance(value, list) else [value]
    if any(type(group) not in (str, int) for group in groups):
        raise ClickrankError(f"its permissions, {str(value)[:80]}, are not a list of group names")
    return tuple(dict.fromkeys(filter(None, (str(group).strip() for group in groups))))

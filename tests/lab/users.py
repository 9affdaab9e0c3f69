"""The users and groups of the sandbox, and commands that run as one of them."""

import subprocess
from pathlib import Path

USER_IDS = {"alice": 2001, "bob": 2002, "carol": 2003}
USERS = list(USER_IDS)
GROUP_MEMBERS = {"staff1": ["alice", "bob"], "staff2": ["carol"]}
FIRST_GROUP_ID = 3001


def create_users() -> None:
    """Adds the users to the chroot, in this mount namespace only."""
    passwd = [
        f"{name}:x:{user_id}:{user_id}::/tmp:/bin/sh\n"
        for name, user_id in USER_IDS.items()
    ]
    groups = [f"{name}:x:{user_id}:\n" for name, user_id in USER_IDS.items()]
    for group_id, (name, members) in enumerate(GROUP_MEMBERS.items(), FIRST_GROUP_ID):
        groups.append(f"{name}:x:{group_id}:{','.join(members)}\n")
    for name, lines in (("passwd", passwd), ("group", groups)):
        original = Path("/etc", name)
        extended = Path("/run", name)
        extended.write_text(original.read_text() + "".join(lines))
        subprocess.run(["mount", "--bind", extended, original], check=True)


def split_user(words: list[str]) -> tuple[str | None, list[str]]:
    """Splits `sudo -u NAME` from a command. The name is None without that prefix."""
    if words[:2] == ["sudo", "-u"]:
        return words[2], words[3:]
    return None, words


def build_user_prefix(user: str | None) -> list[str]:
    """Returns the words that run a command as `user`."""
    if user is None:
        return []
    return ["setpriv", f"--reuid={user}", f"--regid={user}", "--init-groups"]

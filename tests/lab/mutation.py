"""An edit that introduces a fault into a correct configuration."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from case_files import Files

GRES_CONF = "gres.conf"
SLURM_CONF = "slurm.conf"


@dataclass(frozen=True)
class Mutation:
    name: str
    file_name: str
    pattern: str
    replacement: str | Callable[[re.Match], str]
    is_applicable: bool = True

    def apply_to(self, files: Files) -> Files | None:
        """Returns the edited files, or None if the mutation does not change them."""
        if not self.is_applicable:
            return None
        original = files[self.file_name]
        edited = re.sub(self.pattern, self.replacement, original, flags=re.MULTILINE)
        if edited == original:
            return None
        return files | {self.file_name: edited}

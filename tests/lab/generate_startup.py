"""Generates the cases of the `startup` suite from `gresmap schema --keys`."""

import random
from collections.abc import Iterator

from startup_files import Edit
from startup_values import VALID_BY_KEY, VALID_BY_TYPE, WRONG_BY_KEY, WRONG_BY_TYPE
from startup_yaml import VALUES_BY_PATH, YAML_TABLE

BATCH_SIZE = 16
MISSPELLING_COUNT = 40
RANDOM_PAIR_COUNT = 30
FIRST_YAML_RELEASE = "25.05"
# The words of a key with more words than this are joined into lists.
MAX_SINGLE_WORDS = 24
UNCHECKED_TYPES = ("text", "host-path")
WORD_TYPES = ("keywords", "plugins")
PREFIX_SUFFIXES = {"YES:": "4", "FORCE:": "2"}
# Replace the items of a condition, for the keys whose defaults depend on the host.
OTHER_ITEMS = {"ProctrackType": ["proctrack/pgid"], "CgroupPlugin": ["cgroup/v1"]}

Case = list[Edit]


class StartupGenerator:
    def __init__(self, schema: dict, release: str, seed: int) -> None:
        self.schema = schema
        self.release = release
        self.random = random.Random(f"startup {seed} {release}")
        self.specs = [spec for spec in schema["keys"] if self.has_release(spec)]
        self.conflict_keys = {
            condition["key"]
            for conflict in schema["conflicts"]
            for condition in conflict["conditions"]
        }

    def has_release(self, item: dict) -> bool:
        return self.release in item["releases"]

    def generate_cases(self, fraction: float) -> list[Case]:
        """Returns every batch, and `fraction` of the other cases."""
        batchable_valid, batchable_wrong, cases = [], [], []
        for spec in self.specs:
            valid_edits = list(self.generate_valid_edits(spec))
            wrong_edit = create_edit(spec, self.draw_wrong_value(spec))
            is_batchable = self.is_batchable(spec)
            if is_batchable:
                batchable_valid += valid_edits
            else:
                cases += [[edit] for edit in valid_edits]
            if is_batchable and spec["type"] in UNCHECKED_TYPES:
                batchable_wrong.append(wrong_edit)
            else:
                cases.append([wrong_edit])
        cases += self.generate_foreign_cases()
        cases += self.generate_misspellings()
        cases += self.generate_conflicts()
        cases += self.generate_random_pairs()
        cases += self.generate_yaml_cases()
        cases = [case for case in cases if not is_excerpt(case)]
        sample = self.random.sample(cases, round(fraction * len(cases)))
        batches = self.build_batches(batchable_valid)
        return batches + self.build_batches(batchable_wrong) + sample

    def is_batchable(self, spec: dict) -> bool:
        """Whether a valid value is expected to change no outcome."""
        return (
            spec["table"] in ("setting", "partition", "cgroup")
            and spec["name"] not in self.conflict_keys
            and spec["type"] != "plugins"
            and not (spec["type"] == "text" and spec["class"] == "modelled")
            and not spec["is_host_dependent"]
            and "removed" not in spec["documentation"]
            and "TRES" not in spec["name"]
        )

    def build_batches(self, edits: list[Edit]) -> list[Case]:
        """Distributes `edits` so that no batch has a key twice, or two files."""
        self.random.shuffle(edits)
        batches: list[Case] = []
        for edit in edits:
            for batch in batches:
                if (
                    len(batch) < BATCH_SIZE
                    and (batch[0].table == "cgroup") == (edit.table == "cgroup")
                    and all(other.key != edit.key for other in batch)
                ):
                    batch.append(edit)
                    break
            else:
                batches.append([edit])
        return batches

    def generate_valid_edits(self, spec: dict) -> Iterator[Edit]:
        """Yields every keyword and plugin, and one value of any other type."""
        if spec["type"] in WORD_TYPES:
            values = self.list_words(spec)
            if spec["is_list"] and len(values) > MAX_SINGLE_WORDS:
                values = [",".join(values[start::4]) for start in range(4)]
        elif spec["table"] in ("record", "topology"):
            values = list_valid_values(spec)
        else:
            values = [self.draw_valid_value(spec)]
        for value in values:
            yield create_edit(spec, value)
        if spec["alias"]:
            yield Edit(spec["table"], spec["alias"], self.draw_valid_value(spec))

    def list_words(self, spec: dict) -> list[str]:
        words = [word for word in spec["words"] if self.has_release(word)]
        return [format_word(spec, word) for word in words if word["text"]]

    def draw_valid_value(self, spec: dict) -> str:
        if spec["type"] not in WORD_TYPES:
            return self.random.choice(list_valid_values(spec))
        words = self.list_words(spec) or ["none"]
        count = min(len(words), self.random.randint(1, 2) if spec["is_list"] else 1)
        return ",".join(self.random.sample(words, count))

    def draw_wrong_value(self, spec: dict) -> str:
        if spec["type"] not in WORD_TYPES:
            values = WRONG_BY_KEY.get(spec["name"]) or WRONG_BY_TYPE[spec["type"]]
            return self.random.choice(values.split("|"))
        word = self.random.choice(self.list_words(spec) or ["none"])
        if spec["type"] == "keywords":
            unknown_word = self.random.choice(WRONG_BY_TYPE["keywords"].split("|"))
            return self.random.choice([unknown_word, self.misspell_word(word)])
        prefix, separator, name = word.rpartition("/")
        return self.random.choice(
            [
                f"{prefix}{separator}{self.misspell_word(name)}",
                f"{prefix}{separator}bogus",
                f"{prefix}{separator}{name.upper()}",
                name,
            ]
        )

    def misspell_word(self, word: str) -> str:
        """Drops, doubles or transposes one letter after the first."""
        if len(word) < 3:
            return f"x{word}"
        index = self.random.randrange(1, len(word) - 1)
        head, letter, tail = word[:index], word[index], word[index + 1 :]
        return self.random.choice(
            [head + tail, head + letter * 2 + tail, head + tail[0] + letter + tail[1:]]
        )

    def generate_foreign_cases(self) -> Iterator[Case]:
        """Yields each key and word that only other releases have."""
        for spec in self.schema["keys"]:
            if not self.has_release(spec):
                yield [create_edit(spec, self.draw_valid_value(spec))]
                continue
            for word in spec["words"]:
                if word["text"] and not self.has_release(word):
                    yield [create_edit(spec, format_word(spec, word))]

    def generate_misspellings(self) -> Iterator[Case]:
        for spec in self.random.sample(self.specs, MISSPELLING_COUNT):
            key = self.misspell_word(spec["name"])
            yield [Edit(spec["table"], key, self.draw_valid_value(spec))]

    def generate_conflicts(self) -> Iterator[Case]:
        """Yields each conflict of any release, and a variant without one condition."""
        for conflict in self.schema["conflicts"]:
            conditions = conflict["conditions"]
            yield self.satisfy_conditions(conditions, negated_index=None)
            index = self.random.randrange(len(conditions))
            yield self.satisfy_conditions(conditions, negated_index=index)

    def satisfy_conditions(
        self, conditions: list[dict], negated_index: int | None
    ) -> Case:
        items_by_key: dict[str, list[str]] = {}
        for index, condition in enumerate(conditions):
            items = self.draw_items(condition, is_negated=index == negated_index)
            if items and condition["test"] != "set":
                items_by_key.setdefault(condition["key"], []).extend(items)
            else:
                items_by_key.setdefault(condition["key"], items)
            if condition["test"] == "exceeds":
                items_by_key[condition["other_key"]] = ["50000"]
        return [
            create_edit(self.find_setting(key), ",".join(items) or None)
            for key, items in items_by_key.items()
        ]

    def draw_items(self, condition: dict, is_negated: bool) -> list[str]:
        """Returns the items of a value that satisfies `condition`, or its negation."""
        test = condition["test"]
        if test in ("set", "unset"):
            is_set = (test == "set") != is_negated
            spec = self.find_setting(condition["key"])
            return [self.draw_valid_value(spec)] if is_set else []
        if test in ("has", "lacks"):
            has_item = (test == "has") != is_negated
            if has_item:
                return [self.random.choice(condition["items"])]
            return OTHER_ITEMS.get(condition["key"], [])
        if test == "has-several":
            return self.random.sample(condition["items"], 1 if is_negated else 2)
        if test == "exceeds":
            return ["40000" if is_negated else "60000"]
        offset = 0 if is_negated else (-1 if test == "below" else 1)
        return [f"{condition.get('prefix', '')}{condition['bound'] + offset}"]

    def find_setting(self, key: str) -> dict:
        return next(
            spec
            for spec in self.schema["keys"]
            if spec["name"] == key and spec["table"] in ("setting", "cgroup")
        )

    def generate_random_pairs(self) -> Iterator[Case]:
        """Yields pairs that no conflict of the schema needs to describe."""
        specs = [
            spec
            for spec in self.specs
            if spec["name"] in self.conflict_keys or spec["class"] == "modelled"
        ]
        for _ in range(RANDOM_PAIR_COUNT):
            first = self.random.choice(specs)
            related = [
                spec
                for spec in self.specs
                if spec is not first
                and spec["table"] == first["table"]
                and (spec in specs or spec["name"][:4] == first["name"][:4])
            ]
            second = self.random.choice(related or specs)
            yield [
                create_edit(spec, self.draw_valid_value(spec))
                for spec in (first, second)
            ]

    def generate_yaml_cases(self) -> Iterator[Case]:
        """Yields each edit of topology.yaml, or one if the release ignores that file."""
        edits = [
            Edit(YAML_TABLE, path, value)
            for path, values in VALUES_BY_PATH.items()
            for value in values
        ]
        if self.release < FIRST_YAML_RELEASE:
            edits = [self.random.choice(edits)]
        for edit in edits:
            yield [edit]


def is_excerpt(case: Case) -> bool:
    """Whether gresmap would assume what slurm.conf omits, and not judge it."""
    removed_keys = {edit.key for edit in case if edit.value is None}
    return removed_keys >= {"ClusterName", "SlurmctldHost"}


def create_edit(spec: dict, value: str | None) -> Edit:
    return Edit(spec["table"], spec["name"], value)


def list_valid_values(spec: dict) -> list[str]:
    values = (
        VALID_BY_KEY.get(f"{spec['table']}.{spec['name']}")
        or VALID_BY_KEY.get(spec["name"])
        or VALID_BY_TYPE[spec["type"]]
    )
    return values.split("|")


def format_word(spec: dict, word: dict) -> str:
    text = word["text"] + PREFIX_SUFFIXES.get(word["text"], "")
    has_type = spec["plugin_type"] and "/" not in text
    is_bare = text in ("autodetect", "disabled")
    return f"{spec['plugin_type']}/{text}" if has_type and not is_bare else text

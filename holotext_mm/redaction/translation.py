"""Translate the parse tree of a Python regular expression to patterns for the `regex` package.

Python's own parser defines the syntax, so a pattern means what it means to `re`. The `regex`
package runs the translation, because it has a timeout.
"""

import itertools
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, NamedTuple

import regex

from holotext_mm.redaction import lattice
from holotext_mm.redaction.normalization import LOOKALIKES, normalize_text, strip_accents

parser = import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")

MAX_GROUP_DEPTH = 40
# `regex` unrolls the minimum count of each repetition, so this limits its memory use.
MAX_UNROLLED_LENGTH = 50_000
# A shorter literal with look-alikes would match too much: "1" would match every l.
MIN_LOOKALIKE_LITERAL_LENGTH = 3
# What the recognizer may omit inside a literal: a space, or small punctuation within a word.
OMISSIBLE_CHARACTER = re.compile(r"(?<=.) (?=.)|(?<=[^\W\d])['._-](?=[^\W\d]{2})")

MARKER = f"[{lattice.PLAIN}-{lattice.LINE_PREFIX}]"
CANDIDATE = f"[^{lattice.PLAIN}-{lattice.LINE_PREFIX}]"
CATEGORIES = dict(DIGIT=r"\d", NOT_DIGIT=r"\D", SPACE=r"\s", NOT_SPACE=r"\S", WORD=r"\w")
CATEGORIES["NOT_WORD"] = r"\W"
REPEAT_SUFFIXES = dict(MAX_REPEAT="", MIN_REPEAT="?", POSSESSIVE_REPEAT="+")


class Context(NamedTuple):
    """The position of a node in the parse tree."""

    flags: int
    depth: int = 0
    repeat_count: int = 1  # How many times `regex` unrolls the node.
    is_optional: bool = False  # In a repetition beyond its minimum count.
    is_negated: bool = False  # In a negative lookahead or lookbehind.
    is_lookaround: bool = False


@dataclass
class TextTranslator:
    """Translates to a pattern for normalized text.

    Attributes:
        required_characters: The literals and letter ranges of the pattern, as strings of which
            the recognizer must be able to produce at least one character each.
    """

    required_characters: list[str] = field(default_factory=list)
    _unrolled_length: int = 0

    def translate_nodes(self, nodes: Any, context: Context) -> str:
        """Return the pattern for a sequence of parse tree nodes.

        Raises:
            ValueError: The pattern is nested too deeply or is too large.
        """
        if context.depth > MAX_GROUP_DEPTH:
            raise ValueError(f"groups and repetitions may be nested at most {MAX_GROUP_DEPTH} deep")
        self._unrolled_length += context.repeat_count * max(len(nodes), 1)
        if self._unrolled_length > MAX_UNROLLED_LENGTH:
            raise ValueError(f"it may have at most {MAX_UNROLLED_LENGTH} characters when unrolled")
        context = context._replace(depth=context.depth + 1)
        parts: list[str] = []
        for name, group in itertools.groupby(nodes, lambda node: node[0].name):
            values = [value for _, value in group]
            if name == "LITERAL":
                parts += self._translate_literal("".join(map(chr, values)), context)
            else:
                parts += [self._translate_node(name, value, context) for value in values]
        return "".join(parts)

    def _translate_node(self, name: str, value: Any, context: Context) -> str:
        match name:
            case "ANY":
                return self._build_atom("(?s:.)" if context.flags & re.DOTALL else ".", context)
            case "NOT_LITERAL":
                return self._build_atom(f"[^{_escape_text(chr(value))}]", context)
            case "IN":
                return self._build_atom(self._translate_set(value, context), context)
            case "AT":
                return self._build_anchor(value.name)
            case "BRANCH":
                return (
                    f"(?:{'|'.join(self.translate_nodes(branch, context) for branch in value[1])})"
                )
            case "SUBPATTERN":
                group, added_flags, removed_flags, body = value
                context = context._replace(flags=(context.flags | added_flags) & ~removed_flags)
                return f"(?{f'P<g{group}>' if group else ':'}{self.translate_nodes(body, context)})"
            case "ATOMIC_GROUP":
                return f"(?>{self.translate_nodes(value, context)})"
            case "ASSERT" | "ASSERT_NOT":
                is_negative = name == "ASSERT_NOT"
                is_negated = context.is_negated or is_negative
                body_context = context._replace(is_lookaround=True, is_negated=is_negated)
                operator = "<" * (value[0] < 0) + ("!" if is_negative else "=")
                return f"(?{operator}{self.translate_nodes(value[1], body_context)})"
            case "GROUPREF":
                return _apply_case_flag(f"(?P=g{value})", context)
            case "GROUPREF_EXISTS":
                branches = (self.translate_nodes(branch or [], context) for branch in value[1:])
                return f"(?(g{value[0]}){'|'.join(branches)})"
            case "FAILURE":
                return "(?!)"
        min_count, max_count, body = value
        return self._translate_repeat(min_count, max_count, body, REPEAT_SUFFIXES[name], context)

    def _translate_repeat(
        self, min_count: int, max_count: int, body: Any, suffix: str, context: Context
    ) -> str:
        unrolled_count = min_count + (max_count > min_count)
        context = context._replace(repeat_count=context.repeat_count * max(unrolled_count, 1))
        limit = "" if max_count == parser.MAXREPEAT else max_count
        return f"(?:{self.translate_nodes(body, context)}){{{min_count},{limit}}}{suffix}"

    def _translate_literal(self, text: str, context: Context) -> Iterator[str]:
        text = re.sub(" +", " ", normalize_text(text))
        if not context.is_negated:
            self.required_characters += text
        for index in range(len(text)):
            yield self._build_literal_atom(text, index, context)

    def _translate_set(self, items: Any, context: Context) -> str:
        source = ""
        for operator, value in items:
            if operator.name == "NEGATE":
                source += "^"
            elif operator.name == "CATEGORY":
                source += CATEGORIES[value.name.removeprefix("CATEGORY_")]
            else:
                first, last = value if operator.name == "RANGE" else (value, value)
                source += f"{_escape_text(chr(first))}-{_escape_text(chr(last))}"
                if first == last and len(normalized := normalize_text(chr(first))) == 1:
                    source += _escape_text(normalized)
                is_letter_range = chr(first).isalpha() and chr(last).isalpha()
                if is_letter_range and not (context.is_negated or source.startswith("^")):
                    self.required_characters.append("".join(map(chr, range(first, last + 1))))
        return f"[{source}]"

    def _build_literal_atom(self, text: str, index: int, context: Context) -> str:
        return self._build_atom(_escape_text(text[index]), context)

    def _build_atom(self, char_set: str, context: Context) -> str:
        return _apply_case_flag(char_set, context)

    def _build_anchor(self, name: str) -> str:
        if name.endswith("BOUNDARY"):
            return r"\b" if name == "AT_BOUNDARY" else r"\B"
        return "(?m:^)" if "BEGINNING" in name else "(?m:$)"


@dataclass
class LatticeTranslator(TextTranslator):
    """Translates to a pattern for `Lattice.encoded`.

    Attributes:
        skips_gaps: Whether a match may skip soft and hard gaps.
    """

    skips_gaps: bool = False

    def _translate_repeat(
        self, min_count: int, max_count: int, body: Any, suffix: str, context: Context
    ) -> str:
        translate_repeat = super()._translate_repeat
        if context.is_optional or min_count == max_count:
            return translate_repeat(min_count, max_count, body, suffix, context)
        required = translate_repeat(min_count, min_count, body, "", context) if min_count else ""
        remaining_count = max_count if max_count == parser.MAXREPEAT else max_count - min_count
        optional_context = context._replace(is_optional=True)
        return required + translate_repeat(0, remaining_count, body, suffix, optional_context)

    def _build_literal_atom(self, text: str, index: int, context: Context) -> str:
        char = text[index]
        if context.is_negated or len(text) < MIN_LOOKALIKE_LITERAL_LENGTH:
            return self._build_atom(_escape_text(char), context)
        base = strip_accents(char)
        atom = self._build_atom(
            f"[{_escape_text(char + base + LOOKALIKES.get(base, ''))}]", context
        )
        # The recognizer may merge a double l. Only whole words allow that, or Bill finds Bilbao.
        is_merged = self.skips_gaps and text[index - 1 : index + 1] == "ll"
        return f"(?:{atom})?" if is_merged or OMISSIBLE_CHARACTER.match(text, index) else atom

    def _build_atom(self, char_set: str, context: Context) -> str:
        """Return a pattern that skips to the first node with a candidate in `char_set`."""
        char_set = _apply_case_flag(char_set, context)
        if context.is_negated:  # More readings would exclude more matches.
            return f"{MARKER}{char_set}{CANDIDATE}*"
        accepts_space, accepts_letter = (bool(regex.match(char_set, char)) for char in " a")
        # The optional part of .* must stay within its line.
        is_line_bound = accepts_space and accepts_letter and context.is_optional
        if accepts_space and not is_line_bound:
            char_set = f"(?:{char_set}|\\n)"
        gap_markers = lattice.OPTIONAL_SPACE
        if self.skips_gaps and not is_line_bound:
            gap_markers += lattice.SOFT_GAP + ("" if context.is_optional else lattice.HARD_GAP)
        line_prefix = f"(?:(?:{lattice.LINE_PREFIX}{CANDIDATE}++)++{MARKER} )??"
        skip = f"(?:[{gap_markers}]{CANDIDATE}++{line_prefix * self.skips_gaps})*?"
        if context.is_lookaround:  # A lookbehind is matched backward.
            node = f"(?={MARKER}{CANDIDATE}*?(?={CANDIDATE}){char_set}){MARKER}{CANDIDATE}+"
            return f"(?:[{gap_markers}]{CANDIDATE}+)*?{node}(?!{CANDIDATE})"
        return f"(?>{skip}{MARKER}{CANDIDATE}*?{char_set}(?<={CANDIDATE}){CANDIDATE}*+)"

    def _build_anchor(self, name: str) -> str:
        if not name.endswith("BOUNDARY"):
            return r"(?<=\A|\n)" if "BEGINNING" in name else rf"(?={MARKER}\n|\Z)"
        before, after = rf"{MARKER}\w{CANDIDATE}*", rf"{MARKER}\w"
        boundary = f"(?<={before})(?!{after})|(?<!{before})(?={after})"
        return f"(?:{boundary})" if name == "AT_BOUNDARY" else f"(?!{boundary})"


def _escape_text(text: str) -> str:
    return "".join(char if char.isalnum() else f"\\U{ord(char):08x}" for char in text)


def _apply_case_flag(source: str, context: Context) -> str:
    return f"(?i:{source})" if context.flags & re.IGNORECASE else source

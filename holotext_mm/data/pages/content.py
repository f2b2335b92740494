"""The text of a page: real prose, and generated amounts, dates, codes and terminal output."""

import string
from collections.abc import Callable

from holotext_mm.data.pages.sources import Corpus
from holotext_mm.data.render.random_source import RandomSource

SCRIPT_WEIGHTS = dict(
    LATIN=0.7, CJK=0.15, HIRAGANA=0.03, HANGUL=0.03, CYRILLIC=0.04, ARABIC=0.035, GREEK=0.015
)
UNSPACED_SCRIPTS = ("CJK", "HIRAGANA")
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

CellSampler = Callable[[], str]  # Each call returns another table cell in the same format.


class TextGenerator:
    """Generates random text in one script.

    Args:
        rng: The page's random source.
        corpus: The source of prose and code.
        script: A key of `corpus.paragraphs_by_script`, or None for a random one.
    """

    def __init__(self, rng: RandomSource, corpus: Corpus, script: str | None = None) -> None:
        self.rng, self.corpus = rng, corpus
        self.script = script or sample_script(rng, corpus, SCRIPT_WEIGHTS)

    def sample_paragraph(self) -> str:
        """Return a paragraph of the corpus."""
        return self.rng.choice(self.corpus.paragraphs_by_script[self.script])

    def sample_phrase(self, max_words: int, min_words: int = 1) -> str:
        """Return consecutive words of the corpus, for a heading or a label."""
        word_count, paragraph = self.rng.randint(min_words, max_words), self.sample_paragraph()
        if self.script in UNSPACED_SCRIPTS:  # Two characters count as one word.
            letters = [char for char in paragraph if char.isalpha() and not char.isascii()]
            start = self.rng.randrange(max(len(letters) - 2 * word_count, 1))
            return "".join(letters[start : start + 2 * word_count + self.rng.randint(0, 1)])
        words = [word for word in paragraph.split() if len(word) < 16]
        words = [word for word in words if len(word) > 2 or word_count > 2] or ["n/a"]
        start = self.rng.randrange(max(len(words) - word_count, 1))
        phrase = " ".join(words[start : start + word_count]).strip('.,;:()“”"')
        return phrase[:1].upper() + phrase[1:]

    def sample_string(self, length: int, alphabet: str = string.digits) -> str:
        """Return `length` random characters of `alphabet`."""
        return "".join(self.rng.choices(alphabet, k=length))

    def create_amount_sampler(self) -> CellSampler:
        """Return a sampler of amounts that have the same precision, separators and unit."""
        rng = self.rng
        max_value = 10 ** rng.uniform(0.5, 6.5)
        decimal_count = rng.choice((0, 0, 1, 2, 2, 2, 3, 4))
        separators = rng.choose_key({",.": 6, ".,": 1.5, "'.": 0.3})  # Thousands, then decimal.
        grouping, negative_probability = rng.choice(("", ",", ",")), rng.choice((0, 0, 0.3, 0.8))
        negative_format = rng.choice(("-{}", "-{}", "-{}", "−{}", "({})", "{}-"))
        positive_format = rng.choose_key({"{}": 9, "+{}": 1})
        unit_format = rng.choose_key(
            {"{}": 9, "${}": 2, "€{}": 0.5, "£{}": 0.4, "¥{}": 0.3, "{}%": 1.2}
        )

        def sample_amount() -> str:
            text = f"{max_value * rng.random() ** 2:{grouping}.{decimal_count}f}"
            text = unit_format.format(text.translate(str.maketrans(",.", separators)))
            is_negative = rng.bernoulli(negative_probability)
            return (negative_format if is_negative else positive_format).format(text)

        return sample_amount

    def create_number_sampler(self) -> CellSampler:
        """Return a sampler of one format: amounts, short numbers, dates, times or identifiers."""
        rng, sample_string, randint = self.rng, self.sample_string, self.rng.randint
        length, separator = randint(2, 9), rng.choice("/-.")
        short_samplers: list[CellSampler] = [
            lambda: sample_string(1),
            lambda: rng.choice("1111234"),
            lambda: str(randint(0, 99)),
            lambda: str(randint(0, 1200)),
            lambda: sample_string(1, string.ascii_uppercase + "xx"),
        ]
        long_samplers: list[CellSampler] = [
            lambda: rng.choice(("", "", "-")) + "." + sample_string(length % 3 + 2),
            lambda: sample_string(length),
            lambda: separator.join(
                (f"{randint(1, 28):02}", f"{randint(1, 12):02}", f"{randint(1950, 2040)}")
            ),
            lambda: f"{randint(1, 28)} {rng.choice(MONTHS)} {randint(1950, 2040)}",
            lambda: (
                f"{randint(0, 23):02}:{randint(0, 59):02}" + f":{sample_string(2)}" * (length % 2)
            ),
            lambda: sample_string(2, string.ascii_uppercase) + separator + sample_string(length),
            lambda: f"({sample_string(3)}) {sample_string(3)}-{sample_string(4)}",
            lambda: f"{rng.uniform(-9, 9):.2f}e{randint(-9, 9):+03}",
            lambda: ".".join(str(randint(0, 255)) for _ in range(4)),
        ]
        if rng.bernoulli(0.5):
            return self.create_amount_sampler()
        return rng.choice(rng.choice((short_samplers, long_samplers)))

    def create_cell_sampler(self, phrase_probability: float = 0.3) -> CellSampler:
        """Return a sampler of phrases with the given probability, and otherwise of numbers."""
        max_words = self.rng.choice((1, 1, 2, 3))
        if self.rng.bernoulli(phrase_probability):
            return lambda: self.sample_phrase(max_words)
        return self.create_number_sampler()

    def sample_terminal_output(self, min_line_count: int) -> str:
        """Return shell commands with directory listings, hex dumps, logs, tables and code."""
        rng, latin, lines = self.rng, TextGenerator(self.rng, self.corpus, "LATIN"), list[str]()

        def sample_name() -> str:
            return latin.sample_phrase(1).lower()

        def sample_listing_line() -> str:
            permissions = "".join(flag if rng.bernoulli(0.55) else "-" for flag in "rwxrwxrwx")
            common_modes = ("-rw-r--r--", "drwxr-xr-x", "-rw-------")
            mode = rng.choice((rng.choice("-dl") + permissions, *common_modes))
            date = f"{rng.choice(MONTHS)} {rng.randint(1, 28):2}"
            time = f"{self.sample_string(2)}:{self.sample_string(2)}"
            size, suffix = int(rng.log_uniform(1, 1e6)), rng.choice(("", ".txt", ".py", ".tar.gz"))
            link_count, file_name = rng.choice("11124"), sample_name() + suffix
            return f"{mode} {link_count} {user} {user} {size:6} {date} {time} {file_name}"

        def sample_hex_dump_line() -> str:
            lengths = (8, *[2] * 14)
            return " ".join(self.sample_string(length, "0123456789abcdef") for length in lengths)

        def sample_log_line() -> str:
            level = rng.choice(("INFO", "WARN", "[ok]", "E", "->"))
            timestamp = f"[{rng.uniform(0, 999):10.6f}]"
            return f"{timestamp} {level} {sample_name()}: {latin.sample_phrase(8)}"

        def sample_table_line() -> str:
            return " ".join(sample_cell().rjust(width) for sample_cell, width in columns)

        output_samplers = (sample_hex_dump_line, sample_log_line, sample_table_line)
        while len(lines) < min_line_count:
            user = sample_name()
            columns = [(latin.create_cell_sampler(), rng.randint(3, 11)) for _ in range(8)]
            prompt = f"{user}@{sample_name()}:~/{sample_name()}$"
            lines.append(f"{prompt} {sample_name()} -{sample_name()[:2]} --{sample_name()}")
            if rng.bernoulli(0.35):
                lines += rng.choice(self.corpus.code_samples).splitlines()[:25]
            else:
                sample_line = rng.choice((sample_listing_line,) * 2 + output_samplers)
                lines += [sample_line() for _ in range(rng.randint(2, 12))]
        return "\n".join(lines)


def sample_script(rng: RandomSource, corpus: Corpus, weights: dict[str, float]) -> str:
    """Return a random key of `weights`, among the scripts for which `corpus` has prose."""
    available = corpus.paragraphs_by_script
    return rng.choose_key({name: weight for name, weight in weights.items() if name in available})

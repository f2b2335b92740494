"""Pseudo-words that resemble real text, generated without a word list."""

import string
from functools import lru_cache

from .random_source import RandomSource


def _decode_rows(codec: str, rows: range, step: int) -> str:
    """Return every `step`-th character in `rows` of a national standard's common-use plane."""
    codes = [bytes([row, cell]) for row in rows for cell in range(0xA1, 0xFF)]
    return "".join(code.decode(codec, "ignore") for code in codes[::step])


# (consonants, vowels) of each script. A letter is repeated in proportion to its frequency.
_LETTERS = {
    "latin": ("tttttnnnnnssssrrrrhhhllldddcccmmffppggwwybbvkxjqz", "eeeeeaaaaoooiiiuu"),
    "cyrillic": ("нннтттсссррввллккммддппгзбчйхжшцщфь", "ооооеееаааииуяыюэ"),
    "greek": ("τττσσσνννρρκκππμμλλςδγχθφβξζψ", "αααοοειιηυωάέίόή"),
}
_KANA = "".join(map(chr, [*range(0x3042, 0x308E), *range(0x30A2, 0x30EE)]))
_SYLLABLES = {
    "chinese": _decode_rows("gb2312", range(0xB0, 0xD7), 6) + "一二三人大小中上下口川十" * 3,
    "japanese": _decode_rows("euc_jp", range(0xB0, 0xCF), 20) + _KANA * 2,
    "korean": _decode_rows("euc_kr", range(0xB0, 0xC9), 9),
}
_ARABIC = "اااللليييممووننرربتتدسعفهكقحجشصطخزضغ"
_HEBREW = "יייוווהההללממרראאבבתתששנעםדכחקפןגסטצזךףץ"
_DEVANAGARI_CONSONANTS = "ककररननततससममहलपयवदबजगचथशखभटडधफ"
_DEVANAGARI_VOWEL_SIGNS = "ााािीीुूेेैों"
_CYRILLIC = "".join(_LETTERS["cyrillic"])
_GREEK = "".join(_LETTERS["greek"])

#: All characters that a script's words can contain. A font is used only if it has all of them.
ALPHABETS = {
    "latin": string.ascii_letters + string.digits + ".,:;!?-/$%()@#'",
    "cyrillic": _CYRILLIC + _CYRILLIC.upper() + ".,",
    "arabic": _ARABIC,
    "devanagari": _DEVANAGARI_CONSONANTS + _DEVANAGARI_VOWEL_SIGNS + "्",
    "chinese": _SYLLABLES["chinese"] + "，。" + string.digits,
    "japanese": _SYLLABLES["japanese"] + "、。" + string.digits,
    "korean": _SYLLABLES["korean"],
    "greek": _GREEK + _GREEK.upper() + ".,",
    "hebrew": _HEBREW,
}
RIGHT_TO_LEFT_SCRIPTS = ("arabic", "hebrew")
# A letter's glyph or position depends on its neighbors.
SHAPED_SCRIPTS = (*RIGHT_TO_LEFT_SCRIPTS, "devanagari")
UNSPACED_SCRIPTS = ("chinese", "japanese")  # Words are not separated by spaces.
CJK_SCRIPTS = (*UNSPACED_SCRIPTS, "korean")  # Every glyph occupies an em square.
_WORD_LENGTHS = (1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 5, 6, 6, 7, 7, 8, 9, 10, 12)


def _sample_letters(rng: RandomSource, script: str, letter_count: int) -> str:
    """Return letters in which consonants and vowels tend to alternate."""
    is_vowel, letters = rng.bernoulli(0.3), ""
    for _ in range(letter_count):
        letters += rng.choice(_LETTERS[script][is_vowel])
        is_vowel = rng.bernoulli(0.15 if is_vowel else 0.7)
    return letters


def _sample_number(rng: RandomSource) -> str:
    """Return an integer, price, time, percentage, date or phone number."""
    large, day, small = int(rng.log_uniform(1, 3000)), rng.randint(1, 28), rng.randrange(100)
    price = f"{large % 300}.{small:02}"
    date = f"{day:02}/{small % 12 + 1:02}/{1950 + small}"
    phone = f"{100 + large % 900}-{rng.randrange(10000):04}"
    time = f"{day % 24}:{small % 60:02}"
    other_formats = (time, f"{small}%", f"#{large}", f"{large},{small:03}", date, phone)
    common_formats = (str(large), str(large), str(small), price, price, "$" + price)
    return rng.choice(common_formats + other_formats)


def _sample_alphabetic_word(rng: RandomSource, script: str, style: str) -> str:
    """Return a Latin, Cyrillic or Greek word. Some are numbers or have punctuation."""
    word = _sample_letters(rng, script, rng.choice(_WORD_LENGTHS))
    if script == "latin" and rng.bernoulli(0.07 if style == "prose" else 0.15):
        if rng.bernoulli(0.7):
            return _sample_number(rng)
        affix = _sample_letters(rng, script, 3)
        addresses = (f"www.{word}.com", f"{affix}@{word}.org")
        word = rng.choice((*addresses, f"{word}-{affix}", f"({word})", f"{word}'s"))
    elif rng.bernoulli(0.13 if style == "prose" else 0.04):
        word += rng.choice("..,,,:;!?" if script == "latin" else ".,")
    if style == "upper":
        return word.upper()
    return word.capitalize() if style == "title" or rng.bernoulli(0.12) else word


@lru_cache(maxsize=1 << 15)
def generate_word(script: str, style: str, index: int) -> tuple[str, ...]:
    """Return one word of an unbounded, deterministic vocabulary.

    Args:
        script: A key of `ALPHABETS`.
        style: "prose", "title", "upper" or "single" (one character). Latin also has "number" and
            "mark" (an isolated entry of a form, such as a digit or a cross).
        index: The word's index in the vocabulary, which is used as the seed.

    Returns:
        The word's grapheme clusters, in reading order.
    """
    rng = RandomSource(index)
    if style == "mark":
        numbers = (rng.choice(string.digits), str(rng.randrange(100)))
        letter, symbol = rng.choice(string.ascii_letters), rng.choice("%#$?I")
        return tuple(rng.choice((*numbers, letter, *numbers, "1", "1", "X", "x", symbol)))
    if style == "single":
        if script in SHAPED_SCRIPTS:
            return (
                rng.choice(_DEVANAGARI_CONSONANTS if script == "devanagari" else ALPHABETS[script]),
            )
        return (rng.choice([char for char in ALPHABETS[script] if char.isalnum()]),)
    if script in _LETTERS:
        if style == "number" and script == "latin":
            return tuple(_sample_number(rng))
        return tuple(_sample_alphabetic_word(rng, script, style))
    char_count = rng.randint(2, 6)
    if script in RIGHT_TO_LEFT_SCRIPTS:
        text = "".join(rng.choices(ALPHABETS[script], k=char_count))
        # The lam-alef ligature is one glyph, which cannot be split into character boxes.
        return tuple(text.replace("لا", "لم"))
    if script == "devanagari":
        return tuple(
            rng.choice(_DEVANAGARI_CONSONANTS)
            + "्र" * rng.bernoulli(0.06)
            + rng.choice(_DEVANAGARI_VOWEL_SIGNS) * rng.bernoulli(0.6)
            for _ in range(char_count - rng.bernoulli(0.5))
        )
    chars = rng.choices(_SYLLABLES[script], k=char_count - (script == "korean"))
    if script in UNSPACED_SCRIPTS and rng.bernoulli(0.08):
        chars[1:1] = str(rng.randrange(200))
    if script in UNSPACED_SCRIPTS and style == "prose" and rng.bernoulli(0.25):
        chars.append(rng.choice("，。" if script == "chinese" else "、。"))
    return tuple(chars)

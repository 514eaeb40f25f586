"""Groups the tagger's fields by address, and corrects what a model of adjacent tokens cannot see."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from .features import match_toponym
from .lexer import Tokens
from .tagger import TaggedField

_MAX_FIELD_GAP = 2  # tokens between two fields of one address
_REPEATABLE_FIELDS = frozenset({"unit", "district"})
_LOCALITY_FIELDS = frozenset({"postcode", "city", "region", "country"})
_DESIGNATORS = frozenset({"house_number", "unit"})
_MAX_SPACED_POSTCODE_DIGITS = 7


def group_fields(fields: Sequence[TaggedField], tokens: Tokens) -> Iterator[list[TaggedField]]:
    """The fields of each address. A group may lack a street and a PO box."""
    for group in _split_fields(fields, tokens):
        for repair in (
            _promote_premises,
            _end_at_known_town,
            _join_corner,
            _complete_street,
            _trim_fields,
            _end_at_postcode_line,
            _extend_town,
        ):
            group = repair(group, tokens)
        yield group


def _split_fields(fields: Sequence[TaggedField], tokens: Tokens) -> Iterator[list[TaggedField]]:
    group: list[TaggedField] = []
    for field in fields:
        if group and _starts_new_address(field, group, tokens):
            carried = _pop_leading_fields(group, field, tokens)
            yield group
            group = carried
        group.append(field)
    if group:
        yield group


def _starts_new_address(field: TaggedField, group: Sequence[TaggedField], tokens: Tokens) -> bool:
    gap_length = field.first_token - group[-1].end_token
    if gap_length > _MAX_FIELD_GAP:
        return True
    names = [each.name for each in group]
    starts_line = tokens.gaps[field.first_token] == "\n"
    if field.name == "street" and gap_length and "\n" in tokens.gaps[group[-1].end_token : field.first_token + 1]:
        return True
    if (
        is_delivery_field(field)
        and (delivery_index := next((i for i, each in enumerate(group) if is_delivery_field(each)), None)) is not None
    ):
        has_locality = not _LOCALITY_FIELDS.isdisjoint(names[delivery_index:])
        return has_locality or (field.name == "street" and "street" in names and starts_line)
    return field.name == "postcode" and "postcode" in names and starts_line


def is_delivery_field(field: TaggedField) -> bool:
    return field.name in ("street", "po_box")


def _pop_leading_fields(group: list[TaggedField], field: TaggedField, tokens: Tokens) -> list[TaggedField]:
    """Remove the fields at the end of `group` that belong to the address of `field`: those on its line before it."""
    first_token, count = field.first_token, 0
    for earlier in reversed(group):
        if earlier.end_token != first_token or (
            tokens.gaps[first_token] == "\n" and earlier.name not in _REPEATABLE_FIELDS
        ):
            break
        first_token, count = earlier.first_token, count + 1
    if not count or tokens.gaps[first_token] != "\n" or any(each.name == "street" for each in group[-count:]):
        return []
    leading = group[-count:]
    del group[-count:]
    return leading


def _promote_premises(fields: list[TaggedField], tokens: Tokens) -> list[TaggedField]:
    """Without a street, the line before a postcode and town says where it is: a farm, a mall, a block."""
    names = [field.name for field in fields]
    if any(map(is_delivery_field, fields)) or not {"postcode", "city"}.issubset(names):
        return fields
    premises = list(takewhile(lambda field: field.name in _REPEATABLE_FIELDS, fields))
    first = next((index for index, field in enumerate(premises) if field.name == "unit"), len(premises) - 1)
    if not premises:
        return fields
    last = next((index for index in range(first, len(premises)) if premises[index].name == "district"), first)
    street = TaggedField("street", premises[first].first_token, premises[last].end_token, 0.0)
    return [street, *fields[last + 1 :]]


def _end_at_known_town(fields: list[TaggedField], tokens: Tokens) -> list[TaggedField]:
    """A known town at the end of the street's line is the town, rather than an unknown name on the next line."""
    if [field.name for field in fields[-3:]] != ["street", "district", "city"]:
        return fields
    district, city = fields[-2:]
    is_layout_matched = tokens.gaps[district.first_token] == "," and tokens.gaps[city.first_token] == "\n"
    if is_layout_matched and _is_known_town(district, tokens) and not _is_known_town(city, tokens):
        return [*fields[:-2], district._replace(name="city")]
    return fields


def _is_known_town(field: TaggedField, tokens: Tokens) -> bool:
    toponym, end_token = match_toponym(tokens, field.first_token)
    return toponym is not None and bool(toponym.town_sizes) and end_token == field.end_token


def _join_corner(fields: list[TaggedField], tokens: Tokens) -> list[TaggedField]:
    """Two names with a slash between them and no house number are the streets of a corner."""
    for index, (field, following) in enumerate(pairwise(fields[:-1])):
        has_number = any(word.is_number for word in tokens.words[field.first_token : field.end_token])
        if (
            field.name == "street"
            and following.name in ("district", "city")
            and tokens.gaps[following.first_token] == "/"
            and tokens.gaps[following.end_token] in ("\n", ",")
            and not has_number
        ):
            return [*fields[:index], field._replace(end_token=following.end_token), *fields[index + 2 :]]
    return fields


def _complete_street(fields: list[TaggedField], tokens: Tokens) -> list[TaggedField]:
    """A number or a unit alone is no street. With the locality after it, it is: "A-3/7, Lotus Industrial Area"."""
    for index, field in enumerate(fields):
        words = tokens.words[field.first_token : field.end_token]
        if field.name != "street" or any(
            not word.is_number and (len(word.key) > 1 or word.shape == "x") and _DESIGNATORS.isdisjoint(word.classes)
            for word in words
        ):
            continue
        following = fields[index + 1] if index + 1 < len(fields) else None
        if (
            following
            and following.name in ("district", "street")
            and tokens.gaps[following.first_token] in (",", " ", "\n")
        ):
            joined = field._replace(end_token=following.end_token, score=field.score + following.score)
            return [*fields[:index], joined, *fields[index + 2 :]]
        if all(word.is_number or "street" not in word.classes for word in words):
            return [*fields[:index], field._replace(name="unit"), *fields[index + 1 :]]
    return fields


def _trim_fields(fields: list[TaggedField], tokens: Tokens) -> list[TaggedField]:
    """A unit has a number or a unit word. A district before all other fields is more likely the place's name."""
    trimmed: list[TaggedField] = []
    for field in fields:
        words = tokens.words[field.first_token : field.end_token]
        if (
            field.name == "postcode"
            and len(words) > 1
            and sum(word.shape.count("9") for word in words) > _MAX_SPACED_POSTCODE_DIGITS
            and (words[0].shape, words[-1].shape) not in (("99999", "999"), ("99999", "9999"))
        ):
            break  # a phone number, after which the next record begins
        is_country_prefix = tokens.gaps[field.end_token] == "~-" and len(words) == 1
        if field.name == "unit" and (
            is_country_prefix
            or not any(word.shape[0] == "9" or "unit" in word.classes or len(word.key) <= 2 for word in words)
        ):
            field = field._replace(name="district")
        if trimmed or field.name != "district":
            trimmed.append(field)
    while trimmed and trimmed[-1].name == "district" and tokens.gaps[trimmed[-1].first_token] == "\n":
        if not any(field.name == "city" for field in trimmed):
            break
        trimmed.pop()  # a line after the town is more likely the next field or record
    return trimmed


def _end_at_postcode_line(fields: list[TaggedField], tokens: Tokens) -> list[TaggedField]:
    """The word after the postcode is the town, rather than an unknown name on the next line."""
    if len(fields) > 2 and fields[-2].name == "postcode":
        postcode, last_word = fields[-2], tokens.words[fields[-2].end_token - 1]
        if (
            tokens.words[postcode.first_token].shape == "99999" and not last_word.is_number
        ):  # no format has such letters
            letters = TaggedField("district", postcode.end_token - 1, postcode.end_token, 0.0)
            fields = [*fields[:-2], postcode._replace(end_token=letters.first_token), letters, fields[-1]]
    if len(fields) < 3 or (fields[-3].name, fields[-1].name) != ("postcode", "city"):
        return fields
    starts_line = [tokens.gaps[field.first_token] == "\n" for field in fields[-2:]]
    if starts_line == [False, True] and match_toponym(tokens, fields[-1].first_token)[0] is None:
        return [*fields[:-2], fields[-2]._replace(name="city")]
    return fields


def _extend_town(fields: list[TaggedField], tokens: Tokens) -> list[TaggedField]:
    """A town at the end of an address takes all words of its known name: "San Martín de Porres"."""
    if fields and fields[-1].name == "city":
        toponym, end_token = match_toponym(tokens, fields[-1].first_token)
        if toponym and toponym.town_sizes and end_token > fields[-1].end_token:
            return [*fields[:-1], fields[-1]._replace(end_token=end_token)]
    return fields

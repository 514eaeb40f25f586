"""Renders the fields of generated places as HTML: single blocks, cards, tables, grids and flat paragraphs."""

from html import escape
from typing import NamedTuple

_CAPTION_TEMPLATES = [
    *["<h3>{}</h3>"] * 3,
    "<h2>{}</h2>",
    "<h4>{}</h4>",
    '<h3><a href="/details">{}</a></h3>',
    "<p><strong>{}</strong></p>",
    '<div class="name">{}</div>',
    '<div><a href="/details">{}</a></div>',
    "<div>{}</div>",
    "<p>{}</p>",
]
_INLINE_CAPTION_TEMPLATES = ["{}", "{}", "<b>{}</b>", "<strong>{}</strong>", '<a href="/details">{}</a>']
_LABEL_TEMPLATES = ["{}: ", "{}: ", "<b>{}:</b> ", "<strong>{}</strong><br>", "<span>{}</span> ", "{}:<br>"]
_BLOCK_LABEL_TEMPLATES = [*_LABEL_TEMPLATES, "<h4>{}</h4>", '<div class="label">{}</div>']
_ICONS = {"address": "map-marker", "phone": "phone", "fax": "fax", "email": "envelope", "hours": "clock"}


class Field(NamedTuple):
    role: str
    """"heading", "caption", "note", "address", "phone", "fax", "email", "hours" or "link"."""
    text: str
    label: str | None = None


def render_block(fields, random):
    """One place outside a list."""
    headings = "".join(f"<h2>{escape(field.text)}</h2>" for field in fields if field.role == "heading")
    render_list = random.choice([render_cards, render_cards, render_cards, render_paragraphs, render_paragraphs])
    if random.random() < 0.2:
        render_list = render_lines
    body = render_list([[field for field in fields if field.role != "heading"]], {}, random)
    return f"<div>{headings}{body}</div>"


def render_cards(rows, _headers, random):
    """A block element for each field. Without a container, the rows are runs of siblings."""
    caption_template, label_template = random.choice(_CAPTION_TEMPLATES), random.choice(_BLOCK_LABEL_TEMPLATES)
    container = random.choice(['<div class="card">{}</div>'] * 3 + ["<li>{}</li>", "<article>{}</article>", "{}"])
    irregular_share = random.choice([0, 0, 0, 0.2])
    has_icons, address_tag = random.random() < 0.3, random.choice(["div", "div", "address"])

    def render_field(field):
        if field.role == "caption" and not field.label:
            is_irregular = random.random() < irregular_share
            return (random.choice(_CAPTION_TEMPLATES) if is_irregular else caption_template).format(escape(field.text))
        if field.role == "heading":
            return f"<h3>{escape(field.text)}</h3>"
        icon = f'<i class="fa fa-{_ICONS[field.role]}"></i> ' if has_icons and field.role in _ICONS else ""
        tag = address_tag if field.role == "address" else "div"
        return f"<{tag}>{icon}{_render_labelled_value(field, label_template)}</{tag}>"

    return f"<div>{''.join(container.format(''.join(map(render_field, fields))) for fields in rows)}</div>"


def render_paragraphs(rows, _headers, random):
    """A line for each field, with a paragraph for each row or only blank lines between rows."""
    lines = _render_inline_rows(rows, "<br>", random)
    if random.random() < 0.25:
        return f"<div>{'<br><br>'.join(lines)}</div>"
    return f"<div>{''.join(f'<p>{line}</p>' for line in lines)}</div>"


def render_lines(rows, _headers, random):
    """A list item of one line for each row."""
    lines = _render_inline_rows(rows, random.choice([", ", " - ", " | ", " · ", " – "]), random)
    return f"<ul>{''.join(f'<li>{line}</li>' for line in lines)}</ul>"


def render_table(rows, headers, random):
    head, body = _render_cells(rows, headers, "<th>{}</th>", "<td>{}</td>", random)
    lines = [head, *body] if random.random() < 0.7 else body
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def render_grid(rows, headers, random):
    """A table that is built from `div` elements."""
    head, body = _render_cells(rows, headers, '<div class="head">{}</div>', '<div class="cell">{}</div>', random)
    return f"<div>{''.join(f'<div class="row">{line}</div>' for line in [head, *body])}</div>"


LIST_LAYOUTS = [*[render_cards] * 6, *[render_paragraphs] * 2, *[render_table] * 2, render_grid, render_lines]


def _render_cells(rows, headers, header_template, cell_template, random):
    roles = list(dict.fromkeys(field.role for fields in sorted(rows, key=len, reverse=True) for field in fields))
    if "caption" in roles and random.random() < 0.25:
        roles.remove("caption")
        roles.insert(roles.index("address") + 1, "caption")
    head = "".join(header_template.format(escape(headers.get(role, ""))) for role in roles)
    values_by_row = [{field.role: _render_value(field) for field in fields} for fields in rows]
    caption_template = random.choice(_INLINE_CAPTION_TEMPLATES)
    for values in values_by_row:
        values["caption"] = caption_template.format(values.get("caption", ""))
    return head, ["".join(cell_template.format(values.get(role, "")) for role in roles) for values in values_by_row]


def _render_inline_rows(rows, separator, random):
    caption_template, label_template = random.choice(_INLINE_CAPTION_TEMPLATES), random.choice(_LABEL_TEMPLATES[:3])

    def render_field(field):
        if field.role == "caption" and not field.label:
            return caption_template.format(escape(field.text))
        return _render_labelled_value(field, label_template)

    return [separator.join(map(render_field, fields)) for fields in rows]


def _render_labelled_value(field, label_template):
    label = label_template.format(escape(field.label)) if field.label else ""
    return label + _render_value(field)


def _render_value(field):
    text = escape(field.text).replace("\n", "<br>")
    if field.role == "email":
        return f'<a href="mailto:{text}">{text}</a>'
    return f'<a href="/map">{text}</a>' if field.role == "link" else text

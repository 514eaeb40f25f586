% English streets: "221B Baker Street", "1400 Independence Ave., S.W.", "90330 Hwy 99N", "One Avenue of the Arts".

number_first(english).

% A street_type ends the street. A place_type may, but also occurs inside the names of streets and towns.
word_list(street_type(english), "address/street_types_en.txt").
word_list(place_type, "address/place_types_en.txt").
words(numbered_road, "highway, hwy., route, rte., rt., road, rd., interstate, loop, I, FM, SR, CR, US, U.S.").
words(named_way, "broadway, kingsway, queensway, strand, whitehall, piccadilly, cheapside, bishopsgate, embarcadero").
words(named_way, "bowery, esplanade").
words(spanish_lead, "Via, Camino, El Camino, Calle, Avenida, Paseo, Plaza, Rue").
words(direction, "north, south, east, west, northeast, northwest, southeast, southwest, Upper, Lower").
shape(compass, "(?<!\\p{L})(?:[NS]\\.? ?[EW]|[NSEW])\\b\\.?").
words(particle(english), "of, the, de, la, del, van, von, los, las, &").
words(spelled_number, "One, Two, Three, Four, Five, Six, Seven, Eight, Nine, Ten").
words(unit_word(english), "suite, suites, ste., unit, units, apt., apartment, flat, room, conference room").
words(unit_word(english), "meeting room, board room, hearing room, classroom, hall, entrance, rm., floor, fl., level").
words(unit_word(english), "lvl., building, bldg., block, shop, lot, office, studio, space, pmb, dept., mail stop").
words(unit_word(english), "mailstop, mail code, MS, MC, tower, bay, hangar, pier, gate, door, terminal").
words(floor_word(english), "floor, fl., flr., level").
words(spelled_ordinal, "ground, first, second, third, fourth, fifth, sixth, seventh, eighth, ninth, tenth, top").
words(spelled_ordinal, "lower, upper, main").
form(lone_unit(english), ((spelled_ordinal, " ", floor_word(english)); (before("#"), unit_number))).

form(english_number, (number_start, either(
    shape("[0-9]{1,6}+[A-Za-z]?(?:(?: ?[-–/&] ?| and )[0-9]{1,5}+[A-Za-z]?){0,2}(?: 1/2| ?½)?"),
    shape("[A-Z][0-9]{1,4}(?: ?[NSEW][0-9]{1,5}|/[0-9]{1,4})"),
    spelled_number))).
% "#102-115 Bell Road": a Canadian suite and house number
form(english_number, (after("#"), shape("[0-9]{1,4} ?[-–] ?[0-9]{1,5}+"))).

form(english_word, either(abbreviation, name_word, ordinal, shape("(?<=[NSEWht]\\.? )[0-9]{1,5}(?![0-9])"))).
form(inner_word, (either((not_before(street_type(english)), english_word), particle(english)),
    shape(" |(?<=\\.)|, (?=Jr\\b)"))).
form(english_name, (optional(either(compass, direction), " "),
    either(english_word, shape("(?<=[0-9] )[0-9]{1,3}(?= (?:St|Ave))")), shape(" |(?<=\\.)"),
    repeat(inner_word, 0, 4))).
form(english_type, (before(capital), either(street_type(english), place_type))).
form(after_type, either((shape(",? "), before(shape("[NS]\\.?[EW]")), compass),
    (" ", compass, not_before(shape(" ?\\p{Lu}\\p{Ll}+ [A-Z]{2}\\b"))),
    (" ", direction, not_before(shape(" \\p{Lu}"))))).

form(street_name(english), either(
    (repeat(inner_word, 0, 3), before(capital), numbered_road, shape("[ -][A-Z]?[0-9]{1,4}[A-Z]?(?![0-9]|[-.,][0-9])"),
        optional(shape("(?: Frontage| Service| Access)? (?:Rd\\b\\.?|Road|Bypass|Business)")), optional(after_type)),
    (english_name, english_type, optional(" ", before(capital), either(street_type(english), "Square", "Plaza"),
        not_after(shape("St\\.?"))), optional(after_type)),
    (optional(either(compass, direction), " "), either(
        (shape("Ave(?:nue|\\.)? "), either(shape("[A-Z]\\b"), (shape("of (?:the )?"), name_word))),
        (before(capital), named_way),
        (spanish_lead, " ", repeat((particle(english), " "), 0, 2), name_word),
        ("The ", name_word, before(either(break, line_end))),
        shape("[0-9]{2,5} (?:[NSEW]\\b\\.?|North|South|East|West)"))),
    (either(compass, direction), " ", english_word, before(shape("\\.?[,\\n]"))))).

form(street(number_first(english)), (english_number, shape(",? | - |(?<![0-9][ .-][0-9]{1,6})\\n"), street_name(english))).
starts_with(street(number_first(english)), (shape("[0-9]{1,6}+[A-Za-z]?(?:[-–/][0-9]{1,5})?,? (?=[A-Z0-9])"), either(
    shape("(?:[NSEW]\\.?|North|South|East|West) [A-Z0-9]"),
    (shape("(?:(?:[A-Z0-9][^ \\n,]*+|of|the|de|la) ){0,5}?(?=[A-Z])"), english_sign)))).
form(english_sign, (street_type(english); place_type; named_way; numbered_road)).
words(numberless_place, "way, square, plaza, park, estate, quay, wharf, green, row, hill, walk, yard, house, hall").
words(numberless_place, "farm, cottage, mill, barn, lodge, manor, building, centre, center, campus").
form(unnumbered_street(english), either(
    (after_break, english_name, before(capital), either(street_type(english), numberless_place), optional(after_type)),
    (shape("(?:Cnr\\.?|Corner)(?: of)? "), repeat((name_word, " "), 1, 3), shape("(?:and|&) "),
        repeat((name_word, " "), 1, 2), shape("(?:St|Street|Rd|Road|Ave|Avenue)s?\\b")),
    (optional(short_street, shape(" (?:and|&|at) ")), short_street))).
% "Ballyvourney, Macroom": rural Ireland has no street names.
form(townland, (after_break, shape("\\p{Lu}\\p{Ll}{4,20}"), before(","))).
form(short_street, (either(name_word, ordinal), " ", before(capital), street_type(english))).

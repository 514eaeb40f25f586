% Towns, and what stands around them.

% A label such as "Phone" ends an address, unless it names the street or heads a line inside the address.
word_list(label_word, "address/stop_words.txt").
form(stop_word, (shape("\\b(?=\\p{L})"), label_word, not_after(postcode_letters),
    not_before(shape("[ -](?:R(?:oa)?d|St(?:reet)?|Ave(?:nue)?|Dr(?:ive)?|Lane|Way|Str|Platz|Allee)")),
    not_before(phone_number, "\n", shape("(?:Postcode: )?[0-9]{4,5} ?\\p{Lu}")))).
% "SL1 0EH" and "1012 BV" hold no legal form.
shape(postcode_letters, "\\b[A-Z]{2}(?=[0-9]{1,2} ?[0-9][A-Z]{2})|\\b[0-9]{4} [A-Z]{2}").
shape(label_word, "(?<![0-9] )[AK]G\\b").
word_list(town_link, "address/town_links.txt").
words(town_preposition, "in, at, à, a, en, em, w, we, te, di, in downtown").
words(conjunction, "and, or, und, oder, sowie, bzw., et, ou, en, y, e, i, oraz").
words(saint, "St., Ste., Mt., Ft., Pt., Sta., S.").

words(field_name, "plz, plz/ort, plz / ort, plz ort, postleitzahl, ort, stadt, city, town, suburb, state, province").
words(field_name, "zip, zip code, postcode, postal code, eircode, code postal, ville, plaats, città, comune").
words(field_name, "código postal, localidad, población, localidade, kod pocztowy, miasto, miejscowość").
form(label, either((field_name, shape(" ?:\\s?")), (line_start, field_name, "\n"),
    shape("(?:C\\.?A?\\.?P\\.?:?|CEP:?|Eircode)\\s?"))).
form(labelled_gap, (either((optional(")"), break), shape("\\.?? (?:\\(|in |à )?|, (?:in|à|a) ")), optional(label))).
shape(text_start, "\\A").
shape(text_end, "\\.?\\Z").
form(conjunction_last, (either((optional(","), shape("\\s"), conjunction, shape("\\s")), shape(" ?[&+/] ?")),
    before(shape("[\\p{Lu}0-9]|\\Z")))).

form(town_word, (not_before(shape("(?i:cedex)")), before(shape("(?:\\p{Ll}{1,4}['’])?\\p{Lu}\\p{L}|[LDO]['’]")),
    any_word)).
form(town_name, (either((optional(either((saint, optional(" ")), shape("['’]t |[AO] (?=\\p{Lu}\\p{Ll})"))), town_word),
    shape("['’]s[- ]\\p{Lu}\\p{L}{2,30}")), repeat(more_town, 0, 4))).
form(more_town, (either((" ", town_link, shape(" |(?<=[.'’])")), (" ", saint, " "),
    shape(" (?![A-Z]{2}\\b)|/| / (?=\\p{Lu}\\p{Ll}+$)")), town_word)).

% "Frankfurt am Main", "Winsen (Luhe)", "Paris Cedex 08", "Milano (MI)"
form(town_after_postcode, town_name).
form(area, (optional(shape(" (?i:cedex)(?: [0-9]{1,2})?(?![0-9])")), optional(either(
    (" (", slot(region, shape("[\\p{L} ./'-]{2,30}")), ")"),
    (" ", before(shape("[A-Z]{2}\\b")), slot(region, region(it))),
    (shape(", | [-–] "), before(capital), slot(region, region(es)), before(either(break, ".", line_end))))))).

% Read backwards from the postcode. Unless a break comes before it, a town ends where the street's own words begin.
words(word_of_a_street, "st, street, ave, avenue, rd, road, dr, drive, blvd, boulevard, lane, ln, ct, court, pl").
words(word_of_a_street, "place").
words(word_of_a_street, "pkwy, parkway, hwy, highway, terrace, circle, crescent, close, floor, fl, suite, ne, nw, se").
words(word_of_a_street, "sw").
form(after_a_street, after(shape("(?i:st|street|ave|avenue|rd|road|dr|drive|blvd|[0-9])\\.? "))).
form(plain_town_word, (not_before(word_of_a_street), town_word)).
form(town_before_postcode, (either(
    (after_break, repeat((either(town_word, saint, town_link), shape(" |(?<=\\.)")), 0, 4)),
    (optional(after_a_street, saint, " "), repeat((plain_town_word, shape(" (?:(?:upon|on|de|del) )?")), 0, 2))),
    plain_town_word, optional(after("Dublin"), shape(" [0-9]{1,2}W?")))).
form(lower_case_town, (after_break, shape("\\p{Ll}{3,20}+(?: \\p{Ll}{2,20}+)?"))).
form(town_before_street, town_name).

% After a street with no postcode: names, a region, a postcode and a country, in any order. The town is the known one.
form(province, (region(it); region(es))).
form(to_locality, either((optional(","), " ", town_preposition, " "), (not_before(")\n"), labelled_gap))).
form(named_locality, slot(city, (not_before(month), town_name, optional(after("Dublin"), shape(" [0-9]{1,2}W?\\b"))))).
form(code_but_no_year, (not_before(shape("(?:19|20)[0-9]{2}\\b")), any_code)).
form(first_locality, (to_locality, optional(code_but_no_year, gap), named_locality)).
form(locality, (to_locality, either(
    (slot(region, any_region), either(before(either(shape("[ ,]*[0-9]|[.)]| \\p{Ll}"), break, line_end)),
        after(shape(", [A-Z]{2}")))),
    (before(shape("U\\.?[SK]")), slot(country, shape("U\\.?S\\.?A|U\\.?[SK]")), word_end),
    (after("("), before(capital), slot(region, province), before(")")),
    named_locality,
    (code_but_no_year,
        not_before(shape(" \\p{Lu}\\p{Ll}+ \\p{Lu}\\p{Ll}+ \\p{Lu}| [NSEW]\\.? | \\p{L}+ (?:St|Ave|Rd|Road|Dr)")))))).

% A line that names a building, an estate or a district. It holds no number, so it is never another street.
form(note_word, (shape("(?<![^ ,;|/\\n])"), either(
    shape("[(\"“„]?(?=\\p{L})[\\p{L}\\p{M}'’.&/-]{1,40}+[)\"”“]?"),
    shape("&|(?i:attn|attention):|[0-9]{1,2}(?:st|nd|rd|th|\\.|e|ème|º)")),
    shape("(?![^ ,;|/\\n])"))).
form(note, (after_break, note_word, repeat((" ", note_word), 0, 6))).
form(numbered_note, (note, optional(shape(" [0-9]{1,4}[A-Z]?")))).

% A table with the address in one column and phone numbers in the other reads as if they stood inside the address.
shape(phone_number, "\\.?:? ?[+(0][0-9 ()/.-]{7,22}").
form(note, (line_start, shape("(?i:tel|telefoon|telefon|phone|fax|telefax)"), phone_number)).

% Words that only a space parts from the street: "8 Elm St rear entrance".
form(remark, (after_a_street, not_before(unit_sign), note_word, fewest((" ", note_word), 0, 5))).

shape(unit_sign, "[0-9]{1,2}(?:\\.?º|\\S{1,3} (?i:floor|fl|og|stock|étage)\\b)").
shape(unit_sign, "(?i:suite|ste|unit|apt|building|bldg|room)\\.? [A-Z]{1,2}[,\\n]").

form(any_town, (before(letter), fewest(shape("[\\p{L}\\p{M}'’./-]{1,40}+ "), 0, 4),
    shape("[\\p{L}\\p{M}'’/-]{2,40}+"))).

% Suites, floors and post office boxes.

form(unit_number, (optional(shape("(?i:no)\\.? ?|# ?")), either((unit_digits, optional(unit_tail)), unit_letter),
    word_end)).
shape(unit_letter, "['\"]?[A-Z]{1,2}['\"]?(?!-)").
shape(unit_digits, "(?:[A-Za-z]{1,3}-?|[A-Z] (?=[0-9]{1,4}[,\\n]))?[0-9]{1,5}+[A-Za-z]{0,2}").
shape(unit_tail, "[-./&][0-9A-Z]{1,5}| [A-Z](?!\\p{L})| (?:and|&) [0-9]{1,4}(?=,)").
shape(ordinal, "(?<![0-9])[0-9]{1,3}(?i:st|nd|rd|th)\\b").
form(floor_number, either(ordinal, shape("(?<![0-9])[0-9]{1,2}(?:\\.?[º°ª]|\\.|e|er|ème|de|ste)?"))).
form(unit(L), (word_start, unit_word(L), shape(":? ?"), unit_number)) :- language(L).
form(unit(L), (word_start, floor_number, optional(" "), floor_word(L))) :- language(L).
form(unit(L), lone_unit(L)) :- language(L).
words(unit_word(L), "suite, floor, building, room, unit") :- language(L).
words(floor_word(L), "floor") :- language(L).
form(unit(any), (word_start, any_unit_word, shape(":? ?"), unit_number)).
form(unit(any), (word_start, floor_number, optional(" "), any_floor_word)).
form(unit(any), lone_unit(L)) :- language(L).
form(any_unit_word, unit_word(L)) :- language(L).
form(any_floor_word, floor_word(L)) :- language(L).

word_list(box_word, "address/boxes.txt").
form(po_box, (optional(shape("(?:RR|HC) ?[0-9]{1,2},? (?:Site [0-9]{1,3},? )?")), box_word,
    shape(" ?(?:#|(?i:no?)[.°º] ?)?[0-9]{1,7}(?: [0-9]{2}){0,2}(?![0-9])"))).

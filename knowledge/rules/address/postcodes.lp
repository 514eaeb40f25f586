% A country's postcode with what clings to it, and the cue by which it is found.

country(C) :- postcode_first(C).
country(C) :- postcode_last(C).
postcode_class(C, Class) :- postcode(C, Class).
postcode_class(C, postal(C)) :- country(C), not postcode(C, _).
shape(postal(C), @postal_code(C)) :- postcode_class(C, postal(C)).
class(postal(C)) :- postcode_class(C, postal(C)).

form(cue_of(Class), Class) :- postcode_class(_, Class), not has_cue(Class).
form(code_end, not_before(shape("[0-9]|[.,:/-][0-9]"))).

% "D-56068 Koblenz"
code(C, before_town(Class)) :- postcode_first(C), postcode_class(C, Class).
form(before_town(Class), (optional(word_start, not_after(digit, "/"), slot(prefix, shape("[A-Z]{1,3}")),
    shape(" ?[-–] ?| (?<=\\b(?:[AD]|CH|DE|AT) )")), slot(postcode, Class))) :-
    code(_, before_town(Class)).
ends_with(before_town(Class), (cue_of(Class), before(shape("[ ,\\n–-]{1,3}(?:\\p{Lu}|['’][st])")),
    code_start(Class))) :-
    code(_, before_town(Class)).

% Neither the tail of a longer number, nor that of a room, nor the house number of an English street.
form(code_start(Class), (not_after(another_number, Class), not_before(a_label), not_before(an_english_street))) :-
    code(_, before_town(Class)).
shape(another_number, "(?:Room|Suite) ").
shape(another_number, "[#+/\\p{Ll}](?<! /)|[0-9][/-]|(?<!(?i:ort|plz|code|cep|ca?p|c\\.p\\.|postal))[:#] ").
form(a_label, (shape("\\W{1,3}"), not_before(field_name), shape("[^\\n ]{1,25}:"))).
form(an_english_street, either(
    shape(" [NSEW]\\.? "),
    (shape(" (?:[^ \\n]++ ){1,3}(?:St|Street|Ave|Avenue|Rd|Road|Dr|Drive|Blvd)\\b"),
        not_before(shape("\\.-|[.-] ?\\p{Lu}\\p{Ll}+(?:\\n|$)"))))).

% "IL 62701", "Devon, TQ6 9HU", "London, United Kingdom, EC1V 2NX"
code(C, after_town(C)) :- postcode_last(C).
class(region(C)) :- postcode_last(C).
form(region_part(C), (word_start, slot(region, region(C)), optional(")"), optional(labelled_gap))) :- postcode_last(C).
form(country_part(C), (slot(country, own_name(C)), labelled_gap)) :- postcode_last(C).
class(own_name(C)) :- postcode_last(C).
words(own_name(us), "U.S.A., US, United States").
words(own_name(ca), "Canada").
words(own_name(au), "Australia").
words(own_name(gb), "U.K., United Kingdom, England, Scotland, Wales, Northern Ireland").
words(own_name(ie), "Ireland").

form(after_town(C), (region_part(C), optional(country_part(C)), slot(postcode, Class))) :-
    postcode_last(C), postcode_class(C, Class), needs_region(C).
form(after_town(C), (optional(region_part(C)), optional(country_part(C)), word_start, slot(postcode, Class))) :-
    postcode_last(C), postcode_class(C, Class), not needs_region(C).
% For the scan, a state is just a word, so that it stays quick.
ends_with(after_town(C), (Class, not_before(shape("[.,]?[0-9]")),
    after(state_sign(C), shape("[^0-9\\p{L}]{0,4}"), Class))) :-
    postcode_last(C), postcode_class(C, Class), needs_region(C).
shape(state_sign(us), "\\p{Lu}[\\p{L}.]{1,13}|\\b\\p{Ll}{2}").
shape(state_sign(au),
    "\\b(?i:NSW|VIC|QLD|TAS|ACT|[WS]A|NT|Wales|Victoria|Queensland|Tasmania|Australia|Territory)|\\.[A-Z]").
form(state_sign(C), letter) :- needs_region(C), C != us, C != au.
ends_with(after_town(C), (cue_of(Class), not_before(shape("[0-9a-z]|[A-Z](?![a-z])")))) :-
    postcode_last(C), postcode_class(C, Class), not needs_region(C).

% The postcode of any country; whether it fits the country is judged afterwards.
shape(any_postcode,
    "[0-9]{4} ?[A-Z]{2}(?!\\p{L})|[0-9]{2,5}-[0-9]{3,4}|[0-9]{3} [0-9]{2,3}|[0-9]{4,7}|[A-Z][0-9]{4}[A-Z]{3}").
form(any_postcode, (british_postcode; canadian_postcode; eircode)).
form(any_code, (optional(slot(prefix, shape("[A-Z]{1,3}")), shape(" ?[-–] ?")), slot(postcode, any_postcode),
    code_end)).
form(any_region_and_code, (optional(slot(region, any_region), gap), any_code)).

form(any_region, (before(shape("[A-Z](?:\\.?[A-Z]|[a-z]{2}|[a-z]\\.)")), known_region)).
form(known_region, region(C)) :- postcode_last(C).

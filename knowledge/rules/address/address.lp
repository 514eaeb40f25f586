% What an address is made of, and in which orders. countries.lp says which country writes it in which way.

kind(address).
slot(street; unit; po_box; note; prefix; postcode; city; region; country).
barrier(stop_word).

% Every cue starts at the first digit of a number that is no time, price or share.
cues_start_with(shape("[0-9](?<![0-9][0-9]|[0-9][.:][0-9]|[$£€][0-9])(?![0-9]?(?:[.:][0-9]|th| ?[ap]m|%))")).

% ---- Orders. `code` is the postcode with what clings to it: "D-56068", "IL 62701".

% Between street and town may stand a suite, a box, or the name of a building or district.
between(fewest(either(unit, po_box, note), 0, 4)).
short_between(fewest(either(unit, po_box, note), 0, 2)).

order(street_postcode_city, (repeat(unit, 0, 2), street, fewest(remark, 0, 1), B, code, city, optional(area),
    optional(country))) :- between(B).
order(postcode_city_street, (code, city, street, optional(unit))).
order(plain_street_postcode_city, (street, B, code, city, optional(area), optional(country))) :- short_between(B).
order(unnumbered_postcode_city, (street, fewest(unit, 0, 2), code, city, optional(area), optional(country))).
order(box_postcode_city, (po_box, code, city, optional(area), optional(country))).

order(street_city_postcode, (repeat(unit, 0, 2), street, fewest(remark, 0, 1), B, town, code, optional(country))) :-
    between(B).
order(plain_street_city_postcode, (repeat(unit, 0, 2), street, B, town, code, optional(country))) :- short_between(B).
order(unnumbered_city_postcode, (repeat(unit, 0, 2), street, B, town, code, optional(country))) :- short_between(B).
order(townland_city_postcode, (street, town, code, optional(country))).
order(street_postcode, (repeat(unit, 0, 2), street, code, optional(country))).
order(box_city_postcode, (po_box, fewest(remark, 0, 1), fewest(note, 0, 2), town, code, optional(country))).

order(street_city, (repeat(unit, 0, 2), street, repeat(either(unit, po_box), 0, 3), first_locality,
    repeat(locality, 0, 4))).
order(city_street, (city, street, optional(unit))).
order(street_and, (street, optional(unit), conjunction_last)).

% ---- style(Order, Street, Rank, Needs): which streets it takes, when it is tried, and what else must speak for it.
% A `typed` street has a word such as "Road"; a `plain` one is any name with a number.

style(street_city_postcode, typed, 1, nothing).
style(street_postcode, typed, 2, nothing).
style(plain_street_city_postcode, plain, 2, nothing).
style(box_city_postcode, none, 2, nothing).
style(unnumbered_city_postcode, unnumbered, 3, nothing).
style(townland_city_postcode, townland, 4, nothing).
style(street_postcode_city, typed, 4, nothing).
style(postcode_city_street, typed, 5, support).
style(plain_street_postcode_city, plain, 6, support).
style(box_postcode_city, none, 6, nothing).
style(unnumbered_postcode_city, unnumbered, 7, support).
style(street_city, typed, 8, known_town).
style(city_street, typed, 9, known_town).
style(street_and, typed, 10, next_address).

% ---- Which country uses which order, in which language

uses(C, L, (street_postcode_city; unnumbered_postcode_city)) :- postcode_first(C), speaks(C, L).
uses(C, L, postcode_city_street) :- postcode_first(C), speaks(C, L), town_may_lead(L).
uses(C, any, (plain_street_postcode_city; box_postcode_city)) :- postcode_first(C).
uses(C, L, (street_city_postcode; unnumbered_city_postcode)) :- postcode_last(C), speaks(C, L).
uses(ie, english, townland_city_postcode).
uses(C, english, street_postcode) :- postcode_names_the_street(C).
uses(C, english, (plain_street_city_postcode; box_city_postcode)) :- postcode_last(C).
uses(C, number_first(L), (street_city; street_and)) :- speaks(C, L), number_first(L).
uses(C, number_last(L), (street_city; street_and)) :- speaks(C, L), number_last(L).
uses(C, number_last(L), city_street) :- speaks(C, L), town_may_lead(L).

derived(address(O, C, L), O, C, L) :- uses(C, L, O), order(O, _).
pattern(P, Parts) :- derived(P, O, _, _), order(O, Parts).
rank(P, R) :- derived(P, O, _, _), style(O, _, R, _).
tag(P, country, C) :- derived(P, _, C, _).
tag(P, street, S) :- derived(P, O, _, _), style(O, S, _, _).
tag(P, minority, L) :- derived(P, _, C, L), minority(C, L).
tag(P, needs, N) :- derived(P, O, _, _), style(O, _, _, N).

without_postcode(street_city; street_and; city_street).
anchor(P, street) :- derived(P, O, _, _), without_postcode(O).
anchor(P, code) :- derived(P, O, _, _), not without_postcode(O).

% ---- What fills each part

holds(P, street, street(L)) :- derived(P, O, _, L), style(O, typed, _, _).
holds(P, street, unnumbered_street(L)) :- derived(P, O, _, L), style(O, unnumbered, _, _).
holds(P, street, plain_street(number_last)) :- derived(P, plain_street_postcode_city, _, _).
holds(P, street, plain_street(number_first)) :- derived(P, plain_street_city_postcode, _, _).
holds(P, street, townland) :- derived(P, townland_city_postcode, _, _).
holds(P, unit, unit(L)) :- derived(P, _, _, L), language(L).
holds(P, unit, unit(any)) :- derived(P, _, _, L), not language(L).
holds(P, remark, slot(note, remark)) :- derived(P, _, _, _).
holds(P, note, numbered_note) :- derived(P, street_city_postcode, _, english).
holds(P, code, Code) :- derived(P, _, C, _), code(C, Code).
holds(P, city, town_after_postcode) :- derived(P, O, _, _), O != city_street.
holds(P, city, town_before_street) :- derived(P, city_street, _, _).
holds(P, town, slot(city, town_before_postcode)) :- derived(P, _, C, _), postcode_last(C).
holds(P, town, slot(city, lower_case_town)) :- derived(P, plain_street_city_postcode, _, _).
holds(P, country, country_name) :- derived(P, _, _, _).

% ---- What stands between the parts. Each rule is about the side of the part that faces the anchor.

separator(P, (town; code; city), labelled_gap) :- derived(P, O, _, _), not without_postcode(O).
separator(P, (street; po_box; remark), labelled_gap) :-
    derived(P, O, _, _), not without_postcode(O), O != postcode_city_street.
separator(P, note, (break, optional(label))) :- derived(P, _, _, _).
separator(P, street, shape(" ?[,|•·–-] ?|\\n")) :- derived(P, postcode_city_street, _, _).
separator(P, city, shape(", | [–-] |: |\\n")) :- derived(P, city_street, _, _).
separator(P, (area; first_locality; locality; conjunction_last), "") :- derived(P, _, _, _).
separator(P, country, either(gap, " (")) :- derived(P, _, _, _).

% ---- Generalised patterns, for a string that is already believed to be an address (weak self-supervision).
% They keep the orders, and take any words for the street and the postcode of any country.

form(numbered_text, (text_start, before(shape("[^0-9]*+[0-9]")))).  % most texts that are tried fail here
general_order(postcode_first, (numbered_text, street, B, any_code, city, optional(area), optional(country),
    text_end)) :- between(B).
general_order(postcode_last, (numbered_text, street, B, city, any_region_and_code, optional(country), text_end)) :-
    between(B).
general_order(no_postcode, (text_start, street, B, city, optional(region), optional(country), text_end)) :- between(B).

pattern(generalised(O), Parts) :- general_order(O, Parts).
generalised(generalised(O)) :- general_order(O, _).
rank(generalised(no_postcode), 2).
tag(generalised(postcode_first; postcode_last), needs, fitting_postcode).
tag(generalised(no_postcode), needs, known_town).
holds(P, street, any_street) :- generalised(P).
holds(P, unit, unit(any)) :- generalised(P).
holds(P, city, any_town) :- generalised(P).
holds(P, region, any_region) :- generalised(P).
holds(P, country, country_name) :- generalised(P).
separator(P, (street; area; text_end), "") :- generalised(P).
separator(P, note, break) :- generalised(P).
separator(generalised(no_postcode), city, break).

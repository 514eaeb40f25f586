% How streets are written. A language is a few facts about its grammar, and its word lists:
%
%   number_first(L), number_last(L)   where the house number stands
%   street_lead(L)                    words before the name: "Rue", "Via"
%   short_lead(L)                     the same, but too ambiguous to count without a postcode: "R."
%   street_ending(L)                  endings of the name, or words after it: "-straße", "Weg"
%   street_preposition(L)             what makes a street of any name: "Am", "Zur"
%   particle(L)                       small words inside a name: "de", "van"
%   street_adjective(L)               words that may stand before such a name: "Alte", "Korte"
%   street_name(L)                    whole names that have none of the above: "Rynek"
%   numbered_road(L)                  a shape for roads that have a number and no name: "SS 12"
%   unit_word(L), floor_word(L)       "Suite 5", "5th floor"; lone_unit(L) needs no number: "Erdgeschoss"
%   lower_case_names(L)               names need no capital: "rue du four"
%   spaced_names(L)                   several words may precede a compound: "Jan van Galenstraat"
%   town_may_lead(L)                  the town is sometimes written first

language(L) :- speaks(_, L).
class(street_lead(L); street_ending(L); street_preposition(L); street_adjective(L); particle(L)) :- language(L).
class(short_lead(L); unit_word(L); floor_word(L); lone_unit(L); street_name(L); street(L)) :- language(L).

#defined word/2.
has_words(Class) :- words(Class, _).
has_words(Class) :- word_list(Class, _).
has_words(Class) :- word(Class, _).

% ---- House numbers

% "5", "5a", "5 bis", "19-23", "14/2/6", "n.º 39", "s/n"
shape(number_sign, "(?i:n\\.? ?[º°o]\\.?|n[úu]m\\.?|nr\\.?|n\\.|#) ?").
form(number_suffix, either(
    shape(" ?(?:bis|ter|quater|BIS|TER|hs|zw|rosso)\\b"),
    shape("(?! [aàwy] \\p{Lu})[ /-]?[A-Za-z](?![\\p{L}\\p{N}'’]|[.-] ?[\\p{L}\\p{N}]| - [0-9]{1,3}\\b(?!-))"),
    shape("[a-z] ?[-–+] ?[a-z]\\b|[A-Za-z]\\b|/[a-z]{2,3}\\b|/[A-Z][0-9]{1,2}\\b| 1/[2-4]\\b| ?½|-I{1,3}\\b"))).
form(one_number, (shape("(?<![0-9])[0-9]{1,4}+(?![0-9])"), optional(number_suffix))).
form(house_number, (one_number, repeat((shape(" ?[-–/+&] ?| u\\. | und (?=[0-9])| a (?=[0-9])"),
    shape("(?<![0-9])[0-9]{1,3}+(?![0-9])"), optional(number_suffix)), 0, 3))).
form(number_after, either((shape(",? |(?<=[a-zß.])|\\n"), optional(number_sign), house_number),
    shape(",? (?i:s/n[º°]?|s\\.?n\\.?c\\.?)"),
    shape("(?: [A-Z]{0,2}-?[0-9]{1,3})?,? (?i:km)\\.? ?[0-9]{1,3}(?:[.,][0-9]{1,3})?"))).
form(number_start, not_after(either(shape("[\\p{L}\\p{N}$€£](?<!\\p{Ll}{3})|[0-9][.,:/–-]|[©#] ?"),
    shape("\\b(?i:suites?|ste|units?|apt|flat|site|box|rr|hc|copyright)\\.? "), (month, " ")))).
words(month, "January, February, March, April, May, June, July, August, September, October, November, December").
words(month, "Jan, Feb, Mar, Apr, Jun, Jul, Aug, Sep, Sept, Oct, Nov, Dec").

% ---- Names

form(name_word, (before(shape("(?:\\p{Ll}{1,4}['’])?\\p{Lu}")), any_word)).
form(abbreviation, (word_start, shape("\\p{Lu}\\p{L}{0,4}\\.-?"))).
shape(initials, "\\b(?:\\p{Lu}\\.){2,3}").
words(title, "St., Dr., Prof., Bgm., Burg., Sankt, Mr., Ds., Ir., Gen., Pres., Kon., Past.").

% "Rue de la Paix", "Via XX Settembre", "Avenida 5 de Outubro"
form(led_word(L), either(abbreviation, name_word, particle(L),
    (not_before(number, " ", unit_word(L)), shape("(?<![0-9])[0-9]{1,2}(?:er|º|°|\\.º?|-go)?(?= \\p{L}{2})")),
    shape("(?<=\\p{L} )1[789][0-9]{2}\\b"))) :- language(L).
form(led_word(L), any_word) :- lower_case_names(L).
form(street_name(L), (either(street_lead(L), short_lead(L)), shape(" |(?<=[./]) ?"),
    repeat((led_word(L), shape("(?: |(?<=[.'’]))(?!à )")), 0, 6), led_word(L))) :-
    language(L), has_words(street_lead(L)).

shape(gerund, "(?:to|te|nee|so|u|sp)ring").  % "Catering" is no "-ring"

% "Löhrstraße", "Alte Poststraße", "Hamburger Straße", "Gerhart-Hauptmann-Str.", "Van Goghlaan"
form(compound(L), (not_after(shape("[\\p{L}-]")), before(capital), shape("[\\p{L}\\p{M}'’.-]{2,50}"),
    piece(street_ending(L)), not_before(letter), not_after(gerund))) :-
    language(L), has_words(street_ending(L)).
form(front(L), (optional(street_preposition(L), " "), optional(street_adjective(L), " "),
    optional(title, shape("[ -]?")))) :- language(L).
form(street_name(L), (front(L), either(
    (optional(given_names(L)), compound(L)),
    (optional(after(either(after_break, (title, " "))), not_before(shape("\\S+ \\S+er ")), name_word, " ",
        optional(particle(L), " ")), name_word, shape(" ?- ?| "), street_ending(L))))) :-
    language(L), has_words(street_ending(L)).

% Given names belong to the street after a title; in some languages also where nothing else shares its part of the line.
form(given_names(L), (after(title, " "), repeat((name_word, " "), 1, 2))) :- language(L).
form(given_names(L), (after(either(after_break, (street_adjective(L), " "))),
    repeat((either(initials, abbreviation, name_word, particle(L)), " "), 1, 3))) :- spaced_names(L).
form(given_names(L), (before(capital), repeat((particle(L), " "), 1, 2))) :- spaced_names(L).

% "Am Markt", "An der Alten Mühle"
form(street_name(L), (street_preposition(L), " ", optional(name_word, " "), name_word)) :-
    language(L), has_words(street_preposition(L)).

% ---- Streets

form(street(number_last(L)), (street_name(L), number_after)) :- number_last(L).
form(street(number_first(L)), (number_start, house_number, shape(",? "), street_name(L))) :-
    number_first(L), L != english.
form(street(number_last(L)), (numbered_road(L), shape(",? (?i:km)\\.? ?[0-9]{1,3}(?:[.,][0-9]{1,3})?"))) :-
    number_last(L), shape(numbered_road(L), _).
form(unnumbered_street(L), numbered_road(L)) :- shape(numbered_road(L), _).
form(street(L), street(number_last(L))) :- number_last(L).
form(street(L), street(number_first(L))) :- number_first(L).
form(unnumbered_street(L), (either(before(capital), after_break), street_name(L))) :- language(L), L != english.

% Without a word that marks a street, the name is what stands with the number between two breaks.
shape(plain_word, "(?<![\\p{L}.-])(?=\\p{L})[\\p{L}\\p{M}'’.-]{1,50}+").
form(plain_street(number_last), (not_before(either(month, box_word), " ", digit), either(
    (after_break, before(capital), repeat((plain_word, " "), 0, 4), plain_word, number_after),
    (any_street_lead, " ", repeat((plain_word, " "), 0, 2), plain_word, number_after),
    (optional(street_adjective(german), " "), before(capital), plain_word, number_after),
    (after_break, not_after(box_word, "\n"), number_start, shape("[0-9]{1,4}(?: ?[a-zA-Z]| bis)?,? (?=\\p{L}{2})"),
        repeat((plain_word, " "), 0, 4), not_before(month), capitalised)),
    not_after(either(shape("(?:19|20)[0-9]{2}"), (part_of_a_site, " ", number))))).
words(part_of_a_site, "lote, nave, piso, planta, parcela, suite, ste., floor, etage, zimmer, raum").
form(any_street_lead, street_lead(L)) :- L = (italian; spanish; portuguese; polish).
form(plain_english_word, either((before(capital), plain_word), particle(english), "y", ordinal,
    (after(letter, shape("\\.? ")), number, optional(capital)))).
form(plain_street(number_first), either(
    (english_number, shape(",? "), repeat((plain_english_word, " "), 0, 3), not_before(shape("[NSEW]\\b")),
        plain_english_word),
    (english_number, " ", repeat((plain_word, " "), 1, 3), street_type(english)),
    (shape("(?:Unit|Flat|Suite) [A-Z]?[0-9]{1,3}[A-Za-z]?,? "), repeat((name_word, " "), 1, 5), name_word))).
% At a corner, a slash joins two streets; elsewhere it ends one.
form(corner, (corner_word, shape(" [^,;|/\\n@:]{2,40}/ ?(?=\\p{L})"))).
words(corner_word, "ecke, corner, cnr., angle, hoek, angolo, esquina, róg").
form(any_street, (optional(corner), shape("(?:[0-9]{1,5}, )?(?=[^,\\n]*\\p{L}{2})[^,;|\\n@:]{2,60}?"),
    optional(before(","), number_after))).

% Where no postcode is printed, the cue is a house number with a street's word near it.
ends_with(street(number_last(L)), (
    after(shape("\\p{L}(?:[.º°]?,? |\\.)")), before(short_number, town_may_follow), after(capitalised_name),
    after(either(ending_then_number, lead_then_number)), house_number)) :- number_last(L).
shape(short_number, "[0-9]{1,3}+(?:[/–-][0-9]{1,3}){0,2} ?[a-zA-Z]?").
shape(town_may_follow, "[,\\n (–/&|·-]{1,3}(?:\\p{Ll}{1,5} )?(?:\\p{Lu}|[0-9]++(?<!20..)[^:])|\\.?$|\\.\\s").
shape(capitalised_name, "\\p{Lu}[\\p{L}-]{1,40}?(?:[.,]{0,2} ?|,? [nN]\\.?[rº°]?\\.? ?)").
form(ending_then_number, (piece(any_ending), shape(",? ?(?:Nr\\. ?)?"))).
form(lead_then_number, (any_lead,
    shape(" ?(?:[^ \\n,]++ ){0,3}?(?=(?:\\p{Ll}+['’])?\\p{Lu})[^ \\n,]++,? ?(?:n\\.? ?[º°]? ?)?"))).
starts_with(street(number_first(L)), (shape("[0-9]{1,4}+(?: ?[a-zA-Z]| bis| ter|-[0-9]{1,4})?,? "), street_lead(L),
    " ")) :-
    number_first(L), L != english.
form(any_ending, street_ending(L)) :- number_last(L).
form(any_lead, (street_lead(L); street_preposition(L))) :- number_last(L).

% How dates and times of day are written. The names of months and weekdays in further languages are CLDR's.
% The parts that `slot` marks here are read by extraction/events; the record's own slots are in event.lp.

word_list(month, "calendar:months").
word_list(weekday, "calendar:weekdays").
word_list(month, "cldr:months").
word_list(weekday, "cldr:weekdays").
% These are also ordinary words ("out", "set", "man"), so they need more context.
word_list(short_month, "cldr:month_abbreviations").
word_list(short_weekday, "cldr:weekday_abbreviations").
words(short_weekday, "mo., tu., we., th., fr., sa., su., di., mi., do., so.").
form(any_month, either(month, short_month)).
form(any_weekday, either(weekday, (after(shape("^|\\n|[-–—|·,] ")), short_weekday))).

words(to_word, "to, until, till, through, thru, bis, bis zum, bis um, au, à, jusqu'au, tot, tot en met, t/m, al, até, hasta, alle").
form(to, either(shape(" ?[-–—] ?|\\n[-–—][ \\n]| [-–—]\\n"), (" ", to_word, " "))).

shape(day_number, "(?<![0-9])(?:3[01]|[12][0-9]|0?[1-9])(?![0-9])").
shape(month_number, "(?:1[0-2]|0?[1-9])(?![0-9])").
shape(full_year, "(?:19|20)[0-9]{2}(?![0-9]|:[0-9])").
shape(short_year, "[0-9]{2}(?![0-9]|[:.][0-9]{2}| ?Uhr)").
shape(ordinal, "(?i:st|nd|rd|th|er|º|°)(?!\\p{L})").
shape(after_a_number, "[0-9][.,:/]|[$€£#+]").
form(no_count, not_before(either(shape("[:.,][0-9]{2}(?![0-9])| ?[%€]"), (shape("(?:[-–][0-9]{1,2})? ?"), clock_word)))).
form(the_day, (slot(day, day_number), optional(either(ordinal, ".")))).
form(the_last_day, (to, optional(the_weekday), slot(last_day, day_number), optional(either(ordinal, ".")))).
form(the_year, (shape(",? (?:del? )?|,"), slot(year, full_year))).
% On the next line it is the date's own, unless it heads further dates.
form(the_year, (shape(",? ['’]"), slot(year, short_year))).
form(the_year, (shape(",?\\n"), slot(year, full_year), line_end,
                not_before(("\n", either((month, " ", day_number), (day_number, shape("\\.? "), month)))))).
form(the_weekday, (slot(weekday, any_weekday), shape(",?[ \\n](?:[-–|·] )?|,|(?<=\\.)"), optional(shape("(?:the|den|der|le|d\\.) ")))).

% On lines of their own, as in a calendar leaf, a day and a month belong together unless further days stand around.
form(day_line, (line_start, day_number, line_end)).
form(leaf, (not_after((day_line, "\n")), line_start, the_day, "\n", slot(month, any_month), not_before(("\n", day_line)))).
form(leaf, (line_start, slot(month, any_month), "\n", the_day, line_end)).

form(spelt, (the_day, optional(the_last_day), shape(" (?:of |de |d['’])?|-|"), slot(month, any_month), not_before((" ", day_number, ",")))).
form(spelt, (slot(month, month), optional(" "), slot(day, day_number), optional(ordinal), no_count,
             optional((the_last_day, no_count, not_before((" ", month)))))).
form(spelt, leaf).
form(spelt, (slot(year, full_year), ". ", slot(month, month), " ", the_day)).

% Of `first` and `second`, either may be the day.
form(figures, (slot(year, full_year), shape("[-/]"), slot(month, month_number), shape("[-/]"), slot(day, day_number))).
form(figures, (slot(first, day_number), slot(mark, Mark), slot(second, day_number), Mark,
               slot(year, either(full_year, short_year)), not_before((Mark, digit)))) :- mark(Mark).
form(figures, (slot(first, day_number), slot(mark, "."), " ", slot(second, month_number), ". ", slot(year, full_year))).
form(figures, (slot(year, full_year), shape("[.年년] ?"), slot(month, month_number), shape("[.月월] ?"), slot(day, day_number),
               optional(shape("[日일]")))).
form(figures, (line_start, slot(day, day_number), "\n", slot(month, month_number), "\n", slot(year, full_year), line_end)).
mark("/"; "."; "-").
form(dotted, (slot(day, day_number), ".", optional((to, slot(last_day, day_number), ".")), optional(" "), slot(month, month_number), ".",
              optional(slot(year, either(full_year, short_year))), not_before(digit))).
form(day_and_month, (slot(first, day_number), slot(mark, "/"), slot(second, day_number), not_before(shape("/")))).
form(day_and_month, (before(shape("[0-9]{2}\\.[0-9]{2}(?![.0-9]| ?(?:[-–] ?[0-9]|bis|to))")), not_before(time),
                     slot(day, day_number), ".", slot(month, month_number))).

form(date, (not_after(after_a_number), either(
    (optional(the_weekday), either((spelt, optional(the_year)), figures, dotted)),
    (the_weekday, day_and_month), (line_start, day_and_month, line_end)),
    optional((shape(",? \\(?"), slot(weekday, weekday), either(")", line_end))))).

words(half, "am = a.m., a").
words(half, "pm = p.m., p").
words(noon, "12 = noon, midday, midi").
words(clock_word, "a.m., p.m., uhr, uur, hrs, o'clock").
shape(hour, "(?<![0-9:$€£]|[0-9][.,])(?:2[0-4]|[01]?[0-9])(?![0-9])").
shape(minutes, "[0-5][0-9](?![0-9])").
form(loose_clock, (hour, optional((shape("[:.h]"), minutes)), optional(shape(":00")), optional((optional(" "), clock_word)))).
form(clock, (hour, optional((shape("[:.]"), minutes)), optional(shape(":00")), optional(" "), clock_word)).
form(clock, (hour, ":", minutes, optional(shape(":00| ?h\\b|[ap]\\b")))).
form(clock, (hour, ".", minutes, shape(" ?h\\b"))).
form(clock, (after(shape("\\b(?i:ore|kl\\.?|klo|godz\\.|um|om|beginn:?|aanvang:?|start:?|einlass:?) ")), hour, ".", minutes, not_before(shape("\\.[0-9 ]")))).
form(clock, (hour, " h ", minutes)).
form(clock, (line_start, shape("(?:1[7-9]|2[0-3])\\.(?:00|15|30|45)"), line_end)).
form(clock, (hour, shape("[hu]"), optional(minutes), word_end)).
form(clock, (optional(shape("12(?::00)? ")), noon, not_before(shape(" \\p{Lu}\\p{Ll}")))).
form(time, (before(either(digit, noon)),
            either((slot(from, either(clock, loose_clock)), to, slot(until, clock)), slot(from, clock)),
            optional(shape(" \\(?"), slot(zone, either(shape("(?:UTC|GMT) ?[+−-][01]?[0-9](?::?[0-5][0-9])?"), zone)), optional(")")))).

% "EST" is commonly printed in summer too, so an abbreviation stands for its region's zone.
words(zone, "America/New_York = ET, EST, EDT, Eastern Time\nAmerica/Chicago = CT, CST, CDT, Central Time").
words(zone, "America/Denver = MT, MDT, Mountain Time\nEtc/GMT+7 = MST\nAmerica/Los_Angeles = PT, PST, PDT, Pacific Time").
words(zone, "UTC = UTC, GMT\nEurope/London = BST\nEurope/Berlin = CET, CEST, MEZ, MESZ\nEurope/Athens = EET, EEST").
words(zone, "Australia/Brisbane = AEST\nAustralia/Sydney = AEDT\nAustralia/Perth = AWST\nPacific/Auckland = NZST, NZDT").
words(zone, "Asia/Tokyo = JST\nAsia/Seoul = KST\nAsia/Singapore = SGT\nAsia/Hong_Kong = HKT\nAfrica/Johannesburg = SAST").

% A date with its time, and what leads from the start to the end.
words(at, "at, from, starting at, um, ab, von, à, de, dès, om, van, vanaf, a las, às, ore, alle ore, kl., klo, godz.").
form(date_and_time, (date, optional((either(shape("T"), (shape(",? (?:[-–—|·•@/] )?|,"), optional((at, " ")))), time)))).
words(end_label, "end, ends, end date, end time, end date/time, until, ende, endet, bis, fin, einde").
form(until, either(to, (shape("[ \\n]"), end_label, shape(":?[ \\n]")))).

words(time_label, "time, start, starts, zeit, uhrzeit, beginn, heure, tijd, aanvang").
% The second showing in "17:30, 20:15".
form(further_time, (shape(", | (?:[&/+]|and|und|et|en) "), time, before(shape("[,\\n]|\\Z| (?:[&/+|·]|and|und|et|en) ")))).

% Days that share the month of the date beside them: "12. und 14. August", "June 5, 12 & 19".
form(day_separator, shape(", ?| ?[&+/] ?|,? (?:and|und|et|en|y|e|u\\.) ")).
form(listed_day, (optional(the_weekday), slot(day, day_number), optional(either(ordinal, ".")))).
form(earlier_days, (word_start, not_after(after_a_number), repeat((listed_day, day_separator), 1, 8), shape("\\Z"))).
form(later_days, (repeat((day_separator, listed_day, no_count, not_before(shape("[./][0-9]| \\p{L}{3}(?<!and)"))), 1, 8),
                  optional(the_year))).

% A day number takes its month from the heading above it.
form(month_heading, (slot(month, month), optional(shape(",? "), slot(year, full_year)), optional(":"), line_end)).
form(day_field, (the_weekday, the_day, either(line_end, before(shape(",? "))), no_count)).
form(day_field, (the_day, optional(shape("[ \\n]"), slot(weekday, either(weekday, short_weekday))), line_end)).

word_list(weekday_plural, "calendar:weekday_plurals").
words(every, "every, each, jeden, immer, tous les, chaque, elke, iedere, todos los, cada, ogni").
form(weekly, either((every, " ", slot(weekday, either(weekday_plural, weekday))), (line_start, slot(weekday, weekday_plural)))).

% Not every week, not one weekday, or no event.
words(not_weekly, "other, first, second, third, last, month, monat, monats, ersten, zweiten, dritten, letzten, mois, maand").
words(not_weekly, "open, closed, opening, hours, geöffnet, geschlossen, öffnungszeiten, ruhetag, ouvert, fermé, office, büro").
words(not_weekly, "fortnightly, biweekly, alternate, monthly, vierzehntägig, monatlich").
form(not_weekly, either(date, (either(weekday, weekday_plural), to, either(weekday, weekday_plural)))).

export(not_weekly; time_label; further_time; earlier_days; later_days; month_heading; day_field; weekly; weekday_plural; zone).
export(month; weekday; half; noon; date; time; date_and_time; end_label).

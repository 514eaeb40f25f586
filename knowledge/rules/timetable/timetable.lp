% A timetable is a table, or lines of text, in which stops stand beside their times.
% extraction/timetables reads both with these classes. The pattern aligns the rows of a user's wrapper.

kind(timetable).
slot(stop; line; direction; days; times).

pattern(printed_line, (line_start, stop, times, repeat(times, 1, 60))).
anchor(printed_line, line_start).
separator(printed_line, shape(":? (?:(?:[|·–-]|\\.{2,}) )*|, ?|; ?")).
separator(printed_line, stop, "").
form(stop, (before(letter), shape("[^\\n]{1,60}?"))).

% A letter or sign after a time refers to a footnote.
words(half, "am = a.m., a").
words(half, "pm = p.m., p").
shape(hour, "(?<![0-9:.,$€£])(?:2[0-9]|[01]?[0-9])").
shape(footnote, " ?(?:[*†‡#¹²³^+]{1,3}|\\([A-Za-z0-9]{1,2}\\)|[A-Za-z]{1,2}(?![\\p{L}0-9]))").
form(times, (slot(hour, hour), either(slot(separator, shape("[:.h]")), shape("(?<=[0-9]{2})")), slot(minute, shape("[0-5][0-9](?![0-9]|\\.[0-9]|:(?!00)[0-9])")), optional(":00"),
             optional(either((optional(" "), slot(half, half)), shape(" ?(?:Uhr|uur|hrs|h)\\b"))), optional(slot(footnote, footnote)))).
form(times, (slot(hour, shape("(?<![0-9:.,$€£])(?:1[0-2]|[1-9])")), slot(separator, optional(" ")), before(shape("(?i:[ap]\\.?m|noon)")),
             slot(half, half))).
words(half, "pm = noon").
words(conjunction, "and, und, et, en, y, or, oder").
shape(clock, "[0-9]:[0-5][0-9]|[0-9]\\.[0-5][0-9](?![0-9])").
form(minute, (slot(minute, shape("(?<![0-9])[0-5][0-9](?![0-9])")), optional(slot(footnote, footnote)))).
form(hour_alone, (slot(hour, hour), optional(shape(" ?(?:Uhr|h|:00|:)")), optional((optional(" "), slot(half, half))))).

% A cell that heads the times of one half of the day.
words(day_half, "am = a.m., morning, mornings\npm = p.m., afternoon, afternoons, evening, evenings").
form(day_part, (slot(half, day_half), optional(shape(" (?i:service|trips?|departures?|schedule|route|times|timings)")), optional(":"))).

% "then every 20 minutes until" stands for the departures between its neighbours.
words(every, "every, alle, toutes les, elke, om de").
form(interval, (every, " ", slot(minutes, number), optional(" "), shape("(?i:min|')"))).

words(departs, "dep., depart, departs, departure, leave, leaves, Lv., ab, Abf., abfahrt, dép., vertrek").
words(departs, "departing, departures, leaving, dept., abfahrten, départ, salida, salidas, partenza, partenze, partida, odjazd, avgang").
words(arrives, "arr., arrive, arrives, arrival, an, Ank., ankunft, aankomst, arriving, arrivals, arrivée, llegada, arrivo, chegada").
form(one_marker, either(slot(departs, departs), slot(arrives, arrives))).
form(marker, (one_marker, optional(shape(" ?[/&\\n] ?| "), one_marker), optional(shape("(?i: time|szeit)")))).
form(leading_marker, (shape("^"), marker, shape(":? (?:(?i:from|at|von|ab|desde|de|da|in) )?"), not_before(shape("de[rmn] ")))).
form(leading_marker, (shape("^"), slot(departs, shape("(?i:from|desde)")), shape(":? "))).
form(trailing_marker, (shape(" \\(?"), marker, shape("\\)?$"))).
% Unlike "ab" and "an", these show by themselves that a table is a timetable.
words(certain_marker, "dep., depart, departs, departure, departures, Lv., abfahrt, départ, vertrek, salida, salidas").
% In place of a stop's name.
words(no_stop, "non-stop, nonstop, direct, express, local, yes, ja, nein, daily, closed, cancelled, on time, pünktlich, delayed").
words(no_stop, "start, end, first, last, total, book, book now, tickets, buchen, noon, outbound, inbound, return, rückfahrt, hinfahrt").
words(no_stop, "timetable, schedule, fahrplan, n/a, first bus, last bus, first train, last train, summer, winter").
form(no_stop, either(bound, (either(heads(other), heads(line)), shape(" ?#?[0-9]{1,5}| [A-Z]")))).

% What a column or row is called.
words(heads(stop), "stop, stops, bus stop, station, stations, from, haltestelle, haltestellen, bahnhof, von, arrêt, gare, halte").
words(heads(stop), "stop name, stop description, station name, location, stopping place, pick-up point, pickup point, origin, ort").
words(heads(stop), "parada, estación, fermata, stazione, paragem, przystanek, zastávka, hållplats").
words(stop_name, "station, bahnhof, gare"). % before times, these are a stop's whole name
words(heads(line), "line, route, service, service no., service number, bus, tram, train, no., linie, zug, ligne, lijn").
words(heads(line), "train no., train number, bus no., route no., route number, zug-nr., zugnummer, línea, linea").
words(heads(direction), "direction, destination, to, towards, richtung, ziel, nach, vers, richting, bestemming").
words(heads(days), "days, day, runs, verkehrstage, tage, jours, dagen").
words(heads(times), "time, times, departs, departure, departures, dep., abfahrt, abfahrten, zeit, uhrzeit, départ, heure, vertrek, tijd").
words(heads(times), "departure time, departure times, depart, leave, leaves, abfahrtszeit, abfahrtszeiten, uhr, hora, ora, orario").
words(heads(arrival), "arrival, arrives, arrive, arr., arrival time, ankunft, ankunftszeit, arrivée, aankomst").
words(heads(measure), "duration, travel time, journey time, crossing time, halt, distance, dist., km, miles, fare, price, cost").
words(heads(measure), "dauer, fahrzeit, fahrtdauer, preis, fahrpreis, durée, duración, durata, frequency, headway, delay").
words(heads(hour), "hour, hours, hr., std., stunde, uhr, heures, uur, h").
words(heads(other), "notes, note, trip, run, platform, hinweis, hinweise, fahrt, gleis, steig, status, remarks, via").
words(heads(other), "vessel, boat, ship, operator, zone, track, type, comments, bemerkung, bemerkungen, aktuelles, schiff, über").
words(heads(other), "subject, teacher, class, course, activity, event, session, film, speaker, instructor, room, driver").

% What the lines above a timetable say.
words(line_word, "line, route, service, bus, bus route, tram, train, ferry, linie, buslinie, fähre, zug, ligne, lijn").
shape(line_name, "(?:[A-Z]{1,3} ?)?[0-9]{1,4}[A-Za-z]?(?![\\p{L}0-9]|[:.][0-9])|[A-Z](?![\\p{L}0-9.])").
words(colour, "Red, Blue, Green, Yellow, Orange, Purple, Brown, Pink, Gold, Silver").
form(named_line, (line_word, shape(":? (?:(?:No|Nr)\\.? |#)?"), slot(line, line_name))).
form(named_line, (word_start, slot(line, either((colour, " Line"), shape("(?:S|U|RB|RE) ?[0-9]{1,2}(?![\\p{L}0-9])"))))).
words(towards, "to, towards, toward, direction, destination, richtung, fahrtrichtung, nach, vers, richting, naar").
words(bound, "northbound, southbound, eastbound, westbound, inbound, outbound, stadteinwärts, stadtauswärts").
shape(name, "\\p{Lu}(?:(?! [-–—(|·] ?| via | über |, | from | ab | on | um | at [0-9])[^\\n|·:()]){1,50}").
form(named_direction, (either((towards, optional(":")), shape("→|->|➔|⇒")), " ", not_before(day), slot(direction, name))).
words(stop_word, "stop, bus stop, station, departures from, from, haltestelle, abfahrten ab, abfahrt ab, ab, arrêt, halte").
words(stop_word, "abfahrt, abfahrt von, abfahrtsplan von, departs, departing, departing from, leaving, leaves, salidas desde, partenze da").
form(named_stop, (stop_word, optional(":"), " ", not_before(day), slot(stop, name))).
shape(route_name, "\\p{Lu}(?:(?! (?:to|nach|à|naar|[-–—→➔⇒>|·]) )[^\\n|·:]){1,50}").
form(route, (shape("^|(?<=: |[-–|] )"), slot(origin, route_name), shape(" (?:to|nach|à|naar|[-–—→➔⇒>]|->) "), slot(destination, route_name))).
form(journey, (shape("^"), slot(origin, route_name), shape(" (?i:to|nach|naar|[→➔⇒]|->) "), slot(destination, route_name), shape("$"))).
form(name_tail, shape("(?i: (?:(?:ferry|bus|train) )?(?:timetable|schedule|times|ferry$|sailings|fahrplan))")).
form(proper_name, (capitalised, repeat((" ", capitalised), 0, 4))).
form(described_stop, ("at the ", slot(stop, proper_name), shape(" (?:bus )?stop\\b"))).
form(described_stop, (departs, shape(" from (?:the )?"), slot(stop, proper_name))).
% "Departs Mill Lane at 7:40 and 8:10".
form(call_clause, (one_marker, shape(" (?:(?:from|at) )?"), slot(stop, shape("[\\p{Lu}0-9][^\\n,;:]{1,60}?")), shape(" (?:at|by|um) "),
                   slot(call_times, (times, repeat((shape(",? (?:(?:&|and|und) )?"), times), 0, 30))))).
words(station, "Hbf., Hauptbahnhof, Bahnhof, Bf., ZOB, Bus Station, Coach Station, Rail Station, Centraal").
form(in_town, (slot(town, shape("[^\\n,]{3,40}?")), " ", station)).

word_list(day, "calendar:service_days").
word_list(day, "cldr:service_days").
words(day, "PH = holiday, holidays, public holidays, bank holidays, feiertag, feiertage, feiertags, feiertagen, fériés").
words(day, "Mo-Fr = weekday, weekdays, wochentags, en semaine, werkdagen").
words(day, "Mo-Sa = werktags, werktage").
words(day, "Sa,Su = weekend, weekends, wochenende, wochenenden, week-end").
words(day, "Mo-Su = daily, every day, täglich, tous les jours, dagelijks").
words(through, "to, through, thru, bis, au, à, a, al, tot, t/m").
form(days, (slot(first, day), optional((either(shape(" ?[-–] ?"), (" ", through, " ")), slot(last, day))))).
words(except, "except, excluding, not, no service, außer, nicht, kein, sauf, behalve").

words(only, "only, nur, seulement, uniquement, alleen").
form(restriction, (shape("^[^\\n]{0,30}?"), either(only, except))).
words(day_filler, "service, services, schedule, timetable, und, sonn, verkehrt, runs").
form(day_label_word, either(days, only, except, day_filler)).

% "* Saturday only", "S = school days".
form(legend_entry, (either((slot(mark, shape("[*†‡#¹²³^+]{1,3}|\\([A-Za-z0-9]{1,2}\\)")), shape(" ?[=:–-]? ?")),
                           (slot(mark, shape("[A-Za-z]{1,2}")), shape(" ?[=:)] ?| [–-] ")),
                           (slot(mark, shape("[B-Zb-z]")), " ")),
                    slot(meaning, shape("\\p{L}[^\\n]{2,200}")))).

% The period in which a timetable applies. Its dates are read by the event rules.
shape(date_hint, "[0-9][./-][0-9]{1,2}[./-]|[0-9](?:\\.|st|nd|rd|th)? \\p{L}{3}|\\p{L}{3}\\.? [0-9]").
form(date_range, shape("(?i:\\s?(?:[-–—]|to|until|till|through|thru|bis(?: zum| einschließlich)?|au|al|tot|t/m)\\s?)")).
words(valid_word, "valid, effective, operates, season, gültig, gilt, verkehrt, saison, valable, geldig").
shape(valid_from, "(?i:\\b(?:from|effective|starting|starts|as of|ab|ab dem|partir du|vanaf):? $)").
shape(valid_until, "(?i:\\b(?:until|till|through|bis|bis zum|jusqu'au|t/m):? $)").

% Times are departures only near one of these words.
words(transport, "timetable, timetables, departure, departures, departs, dep., bus, buses, tram, train, trains, ferry").
words(transport, "shuttle, coach, metro, subway, transit, route, northbound, southbound, eastbound, westbound, inbound").
words(transport, "outbound, stop, stops, sailings, abfahrt, abfahrten, abfahrtszeiten, haltestelle, haltestellen, linie").
words(transport, "richtung, zug, fähre, ligne, arrêt, départs, dienstregeling, lijn, halte, vertrektijden").
words(transport, "sailing, water taxi, boat, ferries, railway, railroad, züge, bahn, navette, autobús, ônibus").
words(transport, "traghetto, treno, rozkład jazdy, jízdní řád, menetrend, tidtabell, rutetider, aikataulu, køreplan, veerboot").
form(transport, (piece(plan), word_end)).
shape(transport, "時刻表|时刻表|バス|フェリー|버스|셔틀|[Аа]втобус|[Рр]асписание движения").
words(plan, "fahrplan, fahrpläne").

export(times; minute; hour_alone; half; interval; clock; day_part; day_half; marker; leading_marker; trailing_marker; certain_marker; named_line; named_direction; named_stop).
export(stop_name; in_town; towards; bound; day; days; except; transport).
export(conjunction; journey; described_stop; call_clause; no_stop; route; name_tail; restriction; day_label_word; legend_entry).
export(date_hint; date_range; valid_word; valid_from; valid_until).
export(heads(stop; line; direction; days; times; arrival; hour; measure; other)).

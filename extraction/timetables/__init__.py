"""Timetables: the departures in tables and lines of times, by the words of knowledge/rules/timetable."""

from mia.extraction.records import Place, Record
from mia.knowledge.geo import Area, Location, Point
from mia.knowledge.topics import find_topic
from mia.store import PageSnapshot, Store


def test_query_finds_a_keyword_that_either_connection_has_added_since(tmp_path):
    area, topic = Area(Location(Point(50, 7), "house", ""), 5), find_topic("pharmacy", tmp_path)
    with Store(tmp_path / "store.sqlite") as reader, Store(tmp_path / "store.sqlite") as other:
        assert reader.find_nearby(area, topic) == []
        for count, (writer, name) in enumerate([(other, "Farmacia Sole"), (reader, "Apteka Lipowa")], 1):
            place = Place(name=name, street=f"Weg {count}", lat=50, lon=7, precision="house")
            writer.save_pages([PageSnapshot(f"https://site{count}.example/", "test", [Record(place)])], 1.0)
            assert len(reader.find_nearby(area, topic)) == count

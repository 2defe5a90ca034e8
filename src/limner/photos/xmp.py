"""Captions, alt text and poems in an XMP packet. All else in the packet stays as it is."""

import re
from collections.abc import Iterator

from lxml import etree

from limner.errors import InputError, one_line
from limner.photos.entries import DEFAULT, Entries, Field, Slot, recognise

OWN_NAMESPACE = "urn:limner:xmp:1:"
_NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "limner": OWN_NAMESPACE,
}
_PROPERTIES: dict[Field, str] = {
    "caption": "dc:description",
    "alt": "Iptc4xmpCore:AltTextAccessibility",
    "poem": "limner:Poem",
}
_STAMPS = "limner:Written"
_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/">\n<rdf:RDF xmlns:rdf="{_NAMESPACES["rdf"]}"/>\n</x:xmpmeta>'
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
Element = etree._Element


def clean(text: str) -> str:
    """Without the control characters that XML cannot hold."""
    return _NOT_XML.sub(" ", text).strip()


def _name(prefixed: str) -> str:
    prefix, local = prefixed.split(":")
    return f"{{{_NAMESPACES[prefix]}}}{local}"


class Packet:
    def __init__(self, data: bytes = b"", place: object = "XMP") -> None:
        utf16 = data[:2] in (b"\xff\xfe", b"\xfe\xff")
        parser = etree.XMLParser(resolve_entities=False, no_network=True)
        try:
            self._root = etree.fromstring((data if utf16 else data.strip(b"\0 \t\r\n")) or _EMPTY, parser)
            self._rdf = next(self._root.iter(_name("rdf:RDF")))
        except (etree.XMLSyntaxError, StopIteration) as error:
            cause = "it has no rdf:RDF" if isinstance(error, StopIteration) else one_line(error)
            raise InputError(f"{place} is not valid XMP, and was left alone ({cause})") from error

    def entries(self) -> Entries:
        found: Entries = {}
        for field, name in _PROPERTIES.items():
            stamps = [stamp.split(" ", 2)[-1] for stamp in self.stamps() if stamp.startswith(f"{field} ")]
            for tag, text in self._texts(name):
                slot, entry = Slot(field, _language(tag)), recognise(text, stamps)
                if slot not in found or found[slot].model:  # of en and en-GB, the person's
                    found[slot] = entry
        return found

    def value(self, name: str) -> str:
        return next((text for _, text in self._texts(name)), "")

    def stamps(self) -> list[str]:
        return [text for _, text in self._texts(_STAMPS)]

    def stamps_after(self, entries: Entries) -> list[str]:
        replaced = tuple(f"{slot.field} {slot.lang} " for slot in entries)
        kept = [stamp for stamp in self.stamps() if not stamp.startswith(replaced)]
        return kept + [clean(f"{slot.field} {slot.lang} {entry.stamp()}") for slot, entry in entries.items()]

    def tags(self, slot: Slot) -> list[str]:
        """The language tags that a text for this slot goes under."""
        present = [tag for tag, _ in self._texts(_PROPERTIES[slot.field]) if _language(tag) == slot.lang]
        return present or [slot.lang]

    def put(self, entries: Entries) -> None:
        for slot, entry in entries.items():
            items = self._container(_PROPERTIES[slot.field], "rdf:Alt")
            own = [item for item in items.findall(_name("rdf:li")) if _language(item.get(_LANG)) == slot.lang]
            if not own:
                own = [etree.SubElement(items, _name("rdf:li"), {_LANG: slot.lang})]
                if slot.lang == DEFAULT:
                    items.insert(0, own[0])  # the standard wants it first
            for item in own:
                item.text = clean(entry.text)
        stamps, bag = self.stamps_after(entries), self._container(_STAMPS, "rdf:Bag")
        bag.clear()
        for stamp in stamps:
            etree.SubElement(bag, _name("rdf:li")).text = stamp

    def to_bytes(self) -> bytes:
        return etree.tostring(self._root.getroottree(), encoding="utf-8") + b"\n"

    def _descriptions(self) -> list[Element]:
        return self._rdf.findall(_name("rdf:Description"))

    def _texts(self, name: str) -> Iterator[tuple[str, str]]:
        """A property may be an attribute, an element, or an element with a list in it."""
        for description in self._descriptions():
            texts = [(DEFAULT, description.get(_name(name), ""))]
            for element in description.findall(_name(name)):
                items = list(element.iter(_name("rdf:li"))) or [element]
                texts += [(item.get(_LANG, DEFAULT), "".join(map(str, item.itertext()))) for item in items]
            yield from ((tag, text.strip()) for tag, text in texts if text.strip())

    def _container(self, name: str, kind: str) -> Element:
        for description in self._descriptions():
            if (found := description.find(f"{_name(name)}/{_name(kind)}")) is not None:
                return found
        texts = list(self._texts(name))
        for description in self._descriptions():
            description.attrib.pop(_name(name), "")
            for element in description.findall(_name(name)):
                description.remove(element)
        about = _name("rdf:about")
        subject = next((each.get(about, "") for each in self._descriptions()), "")
        prefix = name.partition(":")[0]
        description = etree.SubElement(
            self._rdf, _name("rdf:Description"), {about: subject}, {prefix: _NAMESPACES[prefix]}
        )
        description.tail = "\n"
        container = etree.SubElement(etree.SubElement(description, _name(name)), _name(kind))
        for tag, text in texts:
            etree.SubElement(container, _name("rdf:li"), {_LANG: tag}).text = text
        return container


def _language(tag: str | None) -> str:
    return DEFAULT if not tag or tag.lower().startswith("x-") else tag.lower().partition("-")[0]

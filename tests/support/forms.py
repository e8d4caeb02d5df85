"""Fills in a page's form as a browser would, for Django's test client."""

from html.parser import HTMLParser


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms, self.select, self.textarea = [], None, None

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name = None if "disabled" in attrs else attrs.get("name")
        if tag == "form":
            self.forms.append({})
        elif not self.forms:
            return
        elif tag == "input" and name:
            tick = attrs.get("type") in ("checkbox", "radio")
            values = self.forms[-1].setdefault(name, [])
            if not tick or "checked" in attrs:
                values.append(attrs.get("value", "on" if tick else ""))
        elif tag == "textarea" and name:
            self.textarea = self.forms[-1][name] = [""]
        elif tag == "select":
            self.select = (self.forms[-1].setdefault(name, []), "multiple" in attrs)
        elif tag == "option":
            values, multiple = self.select
            if multiple and "selected" in attrs:
                values.append(attrs["value"])
            elif not multiple and (not values or "selected" in attrs):
                values[:] = [attrs["value"]]

    def handle_data(self, data):
        if self.textarea:
            self.textarea[0] += data

    def handle_endtag(self, tag):
        if tag == "textarea" and self.textarea:
            self.textarea[0] = self.textarea[0].removeprefix("\n").replace("\n", "\r\n")
            self.textarea = None


def form_data(response, holding):
    """What the first form with a field named `holding` would post, untouched."""
    parser = _Forms()
    parser.feed(response.content.decode())
    return next(form for form in parser.forms if holding in form)

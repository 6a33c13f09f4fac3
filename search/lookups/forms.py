"""Forms for contents, lookups and hash lists."""

from django import forms

from search.lookups.hash_text import HashText, read_hash_file, read_hash_text
from search.values import InvalidValue
from search.values.hashes import kind_of_hash


class HashesForm(forms.Form):
    hashes = forms.CharField(
        required=False, strip=False, widget=forms.Textarea({"rows": 6, "spellcheck": "false"})
    )
    file = forms.FileField(required=False, label="Or a file")
    found: HashText

    def clean(self) -> None:
        text, file = self.cleaned_data.get("hashes", ""), self.cleaned_data.get("file")
        if text.strip() and file:
            raise forms.ValidationError("Paste hashes or choose a file, but not both.")
        try:
            self.found = read_hash_file(file.name, file.file) if file else read_hash_text(text)
        except InvalidValue as error:
            raise forms.ValidationError(f"The list cannot be read: {error}.") from None
        if not (self.found.inputs or self.errors):
            raise forms.ValidationError(
                "There is nothing to look up. Paste hashes or choose a file."
            )


class ListNameForm(forms.Form):
    name = forms.SlugField(max_length=50, label="List name")
    is_malicious = forms.BooleanField(required=False, label="Malicious")


class KeepListForm(HashesForm, ListNameForm):
    def clean(self) -> None:
        super().clean()
        if not (self.errors or any(kind_of_hash(i.text.strip()) for i in self.found.inputs)):
            raise forms.ValidationError("None of these is a whole hash, so no list was kept.")

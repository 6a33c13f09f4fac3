from django.urls import path

from search.notes import api, views

urlpatterns = [
    path("notes/", views.add_note, name="add-note"),
    path("notes/<int:note_id>/remove", views.remove_note, name="remove-note"),
    path("api/v1/notes", api.add_note),
    path("api/v1/notes/<int:note_id>", api.remove_note),
]

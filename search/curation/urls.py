from django.urls import path

from search.curation import views

urlpatterns = [
    path("suppress", views.suppress_page, name="suppress"),
]

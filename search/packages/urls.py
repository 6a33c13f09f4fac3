from django.urls import path

from search.packages import api, views

urlpatterns = [
    path("packages/", views.package_list, name="packages"),
    path("packages/<channel>/<name>/files", views.package_files, name="package-files"),
    path("packages/<channel>/<name>/files/<int:file_id>", views.package_file, name="package-file"),
    path("api/v1/packages", api.Packages.as_view(), name="api-packages"),
    path(
        "api/v1/packages/<str:channel>/<str:name>/files",
        api.PackageFiles.as_view(),
        name="api-package-files",
    ),
    path(
        "api/v1/packages/<str:channel>/<str:name>/files/<int:file_id>",
        api.Members.as_view(),
        name="api-package-file",
    ),
]

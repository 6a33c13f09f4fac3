"""The tables. Read them freely; write them only through `search.store`."""

from search.models.access import Act, Token
from search.models.alerts import Delivery, Digest, Match, SavedSearch
from search.models.analysis import Acceptance, Check, HashList, HostSummary, ListedHash, Note, Rule
from search.models.catalogue import Installation, Member, Package, PackageFile
from search.models.change import Change
from search.models.cluster import ClusterIndex, ClusterTask
from search.models.file import File
from search.models.host import Host
from search.models.names import Directory, MediaType, Name
from search.models.observation import Observation
from search.models.suppression import Suppression
from search.models.upload import Upload
from search.models.watch import Difference, ListedDirectory, Scan, ScannedFile, Target

__all__ = [
    "Acceptance",
    "Act",
    "Change",
    "Check",
    "ClusterIndex",
    "ClusterTask",
    "Delivery",
    "Difference",
    "Digest",
    "Directory",
    "File",
    "HashList",
    "Host",
    "HostSummary",
    "Installation",
    "ListedDirectory",
    "ListedHash",
    "Match",
    "MediaType",
    "Member",
    "Name",
    "Note",
    "Observation",
    "Package",
    "PackageFile",
    "Rule",
    "SavedSearch",
    "Scan",
    "ScannedFile",
    "Suppression",
    "Target",
    "Token",
    "Upload",
]

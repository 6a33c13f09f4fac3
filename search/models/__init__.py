"""The tables. Read them freely; write them only through `search.store`."""

from search.models.accounts import AuditLogEntry, BuiltInGroup, Identity, Token
from search.models.advisories import (
    Advisory,
    AdvisoryMatch,
    AdvisoryName,
    AdvisoryRefresh,
    AdvisoryTotal,
    AffectedPackage,
)
from search.models.alerts import AlertDigest, Delivery, Match, SavedSearch
from search.models.catalogue import Installation, Package, PackageFile, PackageMember
from search.models.cluster import ClusterIndex
from search.models.components import Component, ComponentCopy, ComponentGap, Manifest
from search.models.file import File
from search.models.findings import DecisionPattern, Finding, FindingEvent, FindingPeriod
from search.models.host import Host
from search.models.host_summary import HostSummary
from search.models.inspections import (
    ArchiveMember,
    ChangedSecret,
    EvidenceItem,
    FingerprintKey,
    InspectionDetail,
)
from search.models.jobs import Job, JobInput, WorkerHeartbeat
from search.models.labels import HashList, ListedHash, Note
from search.models.monitoring import ListedDirectory, Scan, ScanChange, ScannedFile, Target
from search.models.names import Directory, MediaType, Name
from search.models.observation import Observation
from search.models.owners import DigestWatermark, Estate, FindingDigest, Owner
from search.models.rules import BuiltInRule, Deadline, Rule
from search.models.suppression import Suppression
from search.models.upload import Upload

__all__ = [
    "Advisory",
    "AdvisoryMatch",
    "AdvisoryName",
    "AdvisoryRefresh",
    "AdvisoryTotal",
    "AffectedPackage",
    "AlertDigest",
    "ArchiveMember",
    "AuditLogEntry",
    "BuiltInGroup",
    "BuiltInRule",
    "ChangedSecret",
    "ClusterIndex",
    "Component",
    "ComponentCopy",
    "ComponentGap",
    "Deadline",
    "DecisionPattern",
    "Delivery",
    "DigestWatermark",
    "Directory",
    "Estate",
    "EvidenceItem",
    "File",
    "Finding",
    "FindingDigest",
    "FindingEvent",
    "FindingPeriod",
    "FingerprintKey",
    "HashList",
    "Host",
    "HostSummary",
    "Identity",
    "InspectionDetail",
    "Installation",
    "Job",
    "JobInput",
    "ListedDirectory",
    "ListedHash",
    "Manifest",
    "Match",
    "MediaType",
    "Name",
    "Note",
    "Observation",
    "Owner",
    "Package",
    "PackageFile",
    "PackageMember",
    "Rule",
    "SavedSearch",
    "Scan",
    "ScanChange",
    "ScannedFile",
    "Suppression",
    "Target",
    "Token",
    "Upload",
    "WorkerHeartbeat",
]

from django.db import models

from search.values.hosts import decoded_host
from search.values.record import HostFacts


class Host(models.Model):
    """One server name or address, in canonical form.

    The four facts are the result of `search.store.hosts.resolve_facts`, which chooses from
    `curated`, `reported` and the geo databases.
    """

    id = models.AutoField(primary_key=True)
    name = models.CharField(max_length=253, unique=True)
    ip = models.CharField("address", max_length=45, null=True)
    country_code = models.CharField("country", max_length=2, null=True, db_index=True)
    asn = models.BigIntegerField("AS number", null=True, db_index=True)
    organization = models.TextField("network owner", null=True)

    curated = models.JSONField(default=dict, help_text="Fact to value, as a curator set it.")
    reported = models.JSONField(
        default=dict, help_text="Fact to [value, time], from the newest record that gave it."
    )

    # Derived from the fields above, for searching.
    text = models.TextField(help_text="The name with its punycode decoded.")
    folded = models.TextField()
    reversed_name = models.BinaryField(db_index=True, help_text="Subdomains sort together by it.")
    ip_key = models.BinaryField(null=True, db_index=True)
    organization_folded = models.TextField(null=True)

    def __str__(self) -> str:
        return decoded_host(self.name)

    @property
    def facts(self) -> HostFacts:
        return HostFacts(self.ip, self.country_code, self.asn, self.organization)

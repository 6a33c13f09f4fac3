"""Tables of personal data, and tables about nobody."""

import json
from collections.abc import Callable

from benchmarks.estate.packing import as_workbook
from benchmarks.estate.planting import Estate
from benchmarks.estate.rows import CUSTOMERS, PRODUCTS, Rows, delimited, rows
from benchmarks.estate.textfiles import saved

_FORMATS: dict[str, Callable[[Rows], str | bytes]] = {
    "CSV": delimited,
    "CSV with semicolons": lambda table: saved(delimited(table, ";"), "windows"),
    "TSV": lambda table: delimited(table, "\t"),
    "TSV in UTF-16": lambda table: saved(delimited(table, "\t"), "utf-16"),
    "JSON": lambda table: json.dumps(table, indent=2),
    "wrapped JSON": lambda table: json.dumps({"total": len(table), "results": table}),
    "JSON Lines": lambda table: "".join(json.dumps(row) + "\n" for row in table),
    "xlsx": as_workbook,
    "xlsx with a title": lambda table: as_workbook(table, "Summary for March"),
}

_PAYROLL = "Employee=name,SSN=ssn,Date of Birth=born,Salary=salary,IBAN=iban"
_ORDERS = "Order=id,Billing Name=name,Email=email,Billing Phone=phone,Billing Street=street"
_PATIENTS = "MRN=id,Patient Name=name,DOB=born,Diagnosis=diagnosis,Mobile=phone"
_GERMAN = "Vorname=first_name,Nachname=last_name,E-Mail=email,Geburtsdatum=born,IBAN=iban"
_TRAVELLERS = "fullName=name,emailAddress=email,passportNumber=passport,birthDate=born"
_CARDS = "ref=sku,cardholder=name,card_number=card,expiry,amount"

_PERSONAL = [
    ("shop.example/exports/customers.csv", "CSV", CUSTOMERS),
    ("shop.example/exports/report-0412.csv", "CSV", _ORDERS),
    ("shop.example/exports/batch7.txt", "CSV", _CARDS),
    ("freight.example/de/liste.csv", "CSV with semicolons", _GERMAN),
    ("clinic.example/reports/q3.tsv", "TSV", _PATIENTS),
    ("college.example/registry/intake.txt", "TSV in UTF-16", CUSTOMERS),
    ("college.example/trips/rome.json", "JSON", _TRAVELLERS),
    ("studio.example/cache/page-1.json", "wrapped JSON", CUSTOMERS),
    ("studio.example/cache/sync.ndjson", "JSON Lines", CUSTOMERS),
    ("freight.example/hr/payroll.xlsx", "xlsx", _PAYROLL),
    ("clinic.example/reports/Book1.xlsx", "xlsx", _PATIENTS),
    ("college.example/office/march.xlsx", "xlsx with a title", _PAYROLL),
]
_IMPERSONAL = [
    ("shop.example/feeds/export.csv", "CSV", PRODUCTS + ",barcode"),
    ("shop.example/feeds/customers-by-town.csv", "CSV", "town,customers=count,spend=amount"),
    ("shop.example/feeds/email-stats.csv", "CSV", "name=title,emails_sent=count,email_opens=count"),
    ("clinic.example/open/patients.csv", "CSV", "week=day,diagnosis,patients=count"),
    ("clinic.example/open/password-resets.tsv", "TSV", "day,password_resets=count,logins=count"),
    ("freight.example/net/hosts.csv", "CSV", "name=town,address=ip,last_seen=day"),
    ("freight.example/de/daten.csv", "CSV with semicolons", "Artikel=sku,Name=title,Preis=amount"),
    ("college.example/open/salaries.xlsx", "xlsx", "Grade=id,Median salary=salary,Posts=count"),
    ("shop.example/feeds/accounts.xlsx", "xlsx with a title", "Account=sku,Debit=amount"),
    ("studio.example/stats/users.json", "JSON", "day,active_users=count,signups=count"),
    ("studio.example/stats/keys.ndjson", "JSON Lines", "key=uuid,etag=digest,size=count"),
    ("college.example/open/addresses.json", "wrapped JSON", "city=town,postcode,homes=count"),
]


def plant(estate: Estate) -> None:
    for path, style, columns in _PERSONAL:
        content = _FORMATS[style](rows(estate.dice, columns))
        estate.problem(path, "personal data", f"Private details of people, as {style}.", content)
    for path, style, columns in _IMPERSONAL:
        content = _FORMATS[style](rows(estate.dice, columns))
        estate.look_alike(path, "harmless table", f"Totals or things, as {style}.", content)
    estate.look_alike(
        "shop.example/help/customers-import.csv",
        "harmless table",
        "The headings of a customer table, with no rows.",
        ",".join(rows(estate.dice, CUSTOMERS, 1)[0]) + "\n",
    )

terraform {
  required_version = ">= 1.11"
  required_providers {
    muster = { source = "local/muster/muster" }
  }
}

provider "muster" {
  catalog = "./catalog"
}

variable "database_hosts" {
  description = "The address of the database's host, by name."
  type        = map(string)
}

variable "web_hosts" {
  description = "The addresses of the hosts that the web tier may use, by name."
  type        = map(string)
}

variable "ssh" {
  description = "Variables for every host, such as ansible_user."
  type        = map(string)
  default     = {}
}

variable "web_units" {
  type    = number
  default = 1
}

variable "title" {
  type    = string
  default = "Notes"
}

variable "password" {
  description = "The database's password. Being ephemeral, it is in no plan or state."
  type        = string
  ephemeral   = true
  sensitive   = true
}

locals {
  # Hosts by group. The addresses could as well come from resources that make the machines.
  groups = {
    for group, hosts in { database = var.database_hosts, web = var.web_hosts } :
    group => { for name, address in hosts : name => merge(var.ssh, { ansible_host = address }) }
  }
}

resource "muster_model" "notes" {
  name = "notes"
  inventory_hosts = {
    for name, variables in merge(values(local.groups)...) : name => {
      groups    = [for group, hosts in local.groups : group if contains(keys(hosts), name)]
      variables = variables
    }
  }
}

resource "muster_application" "database" {
  model       = muster_model.notes.id
  constraints = "group=database"
  units       = 1
  origin {
    name = "database"
  }
  sensitive_config = { password = var.password }
}

# The web tier follows its channel. The database stays on the revision that it was deployed with.
data "muster_channel" "web" {
  name = "web"
}

resource "muster_application" "web" {
  model       = muster_model.notes.id
  constraints = "group=web"
  units       = var.web_units
  origin {
    name     = "web"
    revision = data.muster_channel.web.revision
  }
  config = { title = var.title }
}

resource "muster_integration" "web_database" {
  model = muster_model.notes.id
  application {
    name     = muster_application.web.name
    endpoint = "database"
  }
  application {
    name     = muster_application.database.name
    endpoint = "sql"
  }
}

data "muster_application" "web" {
  model = muster_model.notes.id
  name  = muster_application.web.name
}

output "urls" {
  value = join(" ", [for unit in data.muster_application.web.units : "http://${unit.address}:8080/"])
}

output "inventory" {
  description = "The same hosts, for `muster app`."
  value       = jsonencode({ for group, hosts in local.groups : group => { hosts = hosts } })
}

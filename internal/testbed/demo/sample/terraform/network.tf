# These stand in for a cloud's network, its subnets and a firewall rule.

resource "terraform_data" "network" {
  triggers_replace = "10.1.0.0/16"
}

resource "terraform_data" "subnet" {
  for_each = toset(["a", "b"])

  triggers_replace = terraform_data.network.id
}

resource "terraform_data" "database_firewall" {
  input = {
    protocol = "tcp"
    port     = 5432
    from     = "10.0.0.0/8"
  }
}

check "database_is_private" {
  assert {
    condition     = startswith(terraform_data.database_firewall.input.from, "10.")
    error_message = "Only our own network may reach the database."
  }
}

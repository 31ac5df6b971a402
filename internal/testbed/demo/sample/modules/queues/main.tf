# stg and prod both use this module, so a change to it goes to one and then the other.

variable "datacenter" {
  type = string
}

variable "environment" {
  type = string
}

locals {
  queues = 0
}

resource "terraform_data" "queue" {
  count = local.queues

  provisioner "local-exec" {
    command     = "mkdir -p \"$BROKER\" && echo ready > \"$BROKER/$QUEUE\""
    environment = { BROKER = "${var.datacenter}/broker", QUEUE = "${var.environment}-queue-${count.index + 1}" }
  }
}

terraform {
  backend "local" {}
}

variable "datacenter" {
  type = string
}

module "queues" {
  source      = "../modules/queues"
  datacenter  = var.datacenter
  environment = "stg"
}

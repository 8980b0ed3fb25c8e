// The types of receiver. Each has its file in receivers/.
RECEIVER(teams)
RECEIVER(slack)
RECEIVER(email)
RECEIVER(alertmanager)
RECEIVER(webhook)
RECEIVER(mqtt)
RECEIVER(sql)
RECEIVER(modbus)

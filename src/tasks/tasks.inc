// One line for each folder of this one. The first task that takes a request, or knows a model file, gets it.
ANDON_TASK(forecast)
ANDON_TASK(cycles)
ANDON_TASK(vibration)
ANDON_TASK(images)
ANDON_TASK(predict)
ANDON_TASK(detect)

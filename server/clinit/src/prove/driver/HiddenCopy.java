package clinit.prove;

import com.sun.jdi.ClassType;
import com.sun.jdi.Method;
import com.sun.jdi.StringReference;
import com.sun.jdi.event.ClassPrepareEvent;
import com.sun.jdi.request.ClassPrepareRequest;
import java.util.List;

/** Sees the program use a class of which its loader can also read a differing copy. */
final class HiddenCopy extends Observer {
    HiddenCopy(Plan plan) {
        super(plan);
    }

    @Override
    protected void subscribe() {
        for (String name : classes) {
            ClassPrepareRequest request = target.requests.createClassPrepareRequest();
            request.addClassFilter(name);
            target.on(request, this::used);
        }
    }

    private void used(ClassPrepareEvent event) throws Exception {
        // An event during the call would wait for this handler, which waits for the call.
        List<ClassPrepareRequest> requests = target.requests.classPrepareRequests();
        requests.forEach(ClassPrepareRequest::disable);
        Method question = target.starter.methodsByName("hiddenCopy").get(0);
        StringReference answer = (StringReference) target.starter.invokeMethod(event.thread(), question,
                List.of(event.referenceType().classObject()), ClassType.INVOKE_SINGLE_THREADED);
        if (answer != null) {
            saw("the program used " + Mirrors.describe(event.referenceType()) + "\nfrom " + answer.value());
        }
        requests.forEach(ClassPrepareRequest::enable);
    }
}
